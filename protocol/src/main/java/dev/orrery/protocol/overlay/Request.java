package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.transport.Priority;
import java.util.List;

/** What one host asks of others. The overlay answers all but {@link Ask} itself. A request runs to the end of its message. */
public sealed interface Request {
    void write(ByteWriter out);

    /** See {@link RequestHandler#priority}. */
    default Priority priority() {
        return this instanceof Ask ask ? ask.handler().priority() : Priority.BULK;
    }

    /** See {@link RequestHandler#timeoutMillis}. */
    default long timeoutMillis() {
        return this instanceof Ask ask ? ask.handler().timeoutMillis() : Overlay.ASK_MILLIS;
    }

    /** Throws {@link MalformedException} for one that this host cannot answer. */
    static Request read(ByteReader in, RequestHandlers handlers) {
        return switch (in.u8()) {
            case 0 -> new Ask(handlers.read(in));
            case 1 -> new ReadStanding(in.fixed64());
            case 2 -> new ListMembers();
            case 3 -> new ListChildren(in.list(ByteReader::fixed64));
            case 4 -> new Forget(Names.readZone(in));
            default -> throw RequestHandlers.unknownKind();
        };
    }

    /** A request that every host answers for itself. */
    record Ask(RequestHandler handler) implements Request {
        @Override
        public void write(ByteWriter out) {
            handler.write(RequestHandler.Kind.CODES.write(handler.kind(), out.u8(0)));
        }
    }

    /** The state of a standing query. */
    record ReadStanding(long queryId) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.u8(1).fixed64(queryId);
        }
    }

    record ListMembers() implements Request {
        @Override
        public void write(ByteWriter out) {
            out.u8(2);
        }
    }

    /** A zone's children, with their states of these queries. */
    record ListChildren(List<Long> queryIds) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.u8(3).list(queryIds, (id, to) -> to.fixed64(id));
        }
    }

    /** Forgets the failed host or zone of a name, and those under it. */
    record Forget(String name) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.u8(4).text(name);
        }
    }
}
