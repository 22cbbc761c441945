package dev.orrery.server.dns;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.xbill.DNS.DClass;
import org.xbill.DNS.ExtendedErrorCodeOption;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** Turns a DNS request's bytes into its reply's. It answers for one domain, and forwards nothing. */
final class Responder {
    /** The largest reply that is never fragmented on an IPv6 path. */
    static final int MAX_DATAGRAM_BYTES = 1232;

    private static final int CLASSIC_DATAGRAM_BYTES = 512;

    /** As many records as fit in a message over TCP, however long their names are. */
    private static final int MAX_RECORDS = 200;

    private final Records records;

    Responder(Records records) {
        this.records = records;
    }

    /** The reply, or empty if the bytes are not a request. Replying to a reply could start an endless loop. */
    Optional<byte[]> respond(byte[] bytes, boolean overTcp) {
        Message request;
        try {
            request = new Message(bytes);
        } catch (IOException | IllegalArgumentException garbage) {
            return Optional.empty();
        }
        if (request.getHeader().getFlag(Flags.QR)) {
            return Optional.empty();
        }
        Message reply = new Message(request.getHeader().getID());
        Header header = reply.getHeader();
        header.setFlag(Flags.QR);
        header.setOpcode(request.getHeader().getOpcode());
        if (request.getHeader().getFlag(Flags.RD)) {
            header.setFlag(Flags.RD);
        }
        List<ExtendedErrorCodeOption> errors = new ArrayList<>();
        int code = fill(request, reply, errors);
        header.setRcode(code & 0xF);
        OPTRecord extension = request.getOPT();
        int limit = CLASSIC_DATAGRAM_BYTES;
        if (extension != null) {
            reply.addRecord(
                    new OPTRecord(MAX_DATAGRAM_BYTES, code >>> 4, 0, 0, List.copyOf(errors)), Section.ADDITIONAL);
            limit = Math.max(limit, Math.min(extension.getPayloadSize(), MAX_DATAGRAM_BYTES));
        }
        return Optional.of(reply.toWire(overTcp ? Message.MAXLENGTH : limit));
    }

    /** Returns the response code. */
    private int fill(Message request, Message reply, List<ExtendedErrorCodeOption> errors) {
        if (request.getHeader().getOpcode() != Opcode.QUERY) {
            return Rcode.NOTIMP;
        }
        if (request.getSection(Section.QUESTION).size() != 1) {
            return Rcode.FORMERR;
        }
        Record question = request.getQuestion();
        reply.addRecord(question, Section.QUESTION);
        if (request.getOPT() != null && request.getOPT().getVersion() != 0) {
            return Rcode.BADVERS;
        }
        boolean isTransfer = question.getType() == Type.AXFR || question.getType() == Type.IXFR;
        if (isTransfer || question.getDClass() != DClass.IN || !records.covers(question.getName())) {
            return Rcode.REFUSED;
        }
        Optional<Records.Found> found;
        try {
            found = records.find(question.getName(), question.getType() == Type.ANY ? Type.A : question.getType());
        } catch (OrreryException e) {
            // DNS needs no token, so only errors in the query itself are shown. The others may name peers.
            boolean isOfQuery = e.kind() == OrreryException.Kind.BAD_INPUT;
            errors.add(new ExtendedErrorCodeOption(
                    ExtendedErrorCodeOption.OTHER, isOfQuery ? e.getMessage() : "the agent has no answer now"));
            return Rcode.SERVFAIL;
        }
        reply.getHeader().setFlag(Flags.AA);
        Records.Found some = found.orElse(Records.Found.NOTHING);
        some.answers().stream().limit(MAX_RECORDS).forEach(record -> reply.addRecord(record, Section.ANSWER));
        some.additional().stream().limit(MAX_RECORDS).forEach(record -> reply.addRecord(record, Section.ADDITIONAL));
        if (some.answers().isEmpty()) {
            reply.addRecord(records.authority(), Section.AUTHORITY);
        }
        return found.isPresent() ? Rcode.NOERROR : Rcode.NXDOMAIN;
    }
}
