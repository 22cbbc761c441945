package dev.orrery.protocol;

import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.support.Recent;
import dev.orrery.sql.Query;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The questions that one host can put to others, and how this host replies to them. */
final class Surveys {
    static final int MAX_PAYLOAD_BYTES = 256 << 10;

    static final int SQL = 0;
    static final int CANVASS = 2;

    private static final int MESSAGE = 1;
    private static final byte[] NOTHING = {};

    final Sampler sampler;

    private final Station station;
    private final LocalHost host;
    private final Canvass canvass;
    private final Map<String, Node.Handler> handlers = new HashMap<>(2);

    /** A question is put again through another representative when one seems dead, so a message can come twice. */
    private final Recent<Long, byte[]> handled;

    Surveys(Station station, LocalHost host, Canvass canvass) {
        this.canvass = canvass;
        this.station = station;
        this.host = host;
        this.sampler = new Sampler(station, host);
        this.handled = new Recent<>(station.time, 3 * Fabric.ASK_MILLIS, 500_000);
    }

    void handle(String topic, Node.@Nullable Handler handler) {
        handlers.compute(topic, (key, old) -> handler);
    }

    /** An empty predicate holds everywhere. */
    byte[] message(String predicate, String topic, byte[] payload) {
        if (payload.length + topic.length() > MAX_PAYLOAD_BYTES) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT, "a message is limited to " + (MAX_PAYLOAD_BYTES >> 10) + " KiB");
        }
        return new ByteWriter()
                .u8(MESSAGE)
                .fixed64(station.random.nextLong())
                .text(station.self.name())
                .text(predicate)
                .text(topic)
                .bytes(payload)
                .toByteArray();
    }

    Survey open(byte[] question) {
        ByteReader in = new ByteReader(question);
        try {
            return switch (in.u8()) {
                case SQL -> sampler.open(in);
                case MESSAGE -> new Message(in.fixed64(), Names.readHost(in), in.text(), in.text(), in.bytes());
                case CANVASS -> canvass.open(in);
                default -> throw new MalformedException("unknown kind of question");
            };
        } catch (SqlException e) {
            throw new MalformedException("this host cannot run a query: " + e.getMessage());
        }
    }

    private final class Message implements Survey {
        private final long id;
        private final String sender;
        private final @Nullable Query filter;
        private final String topic;
        private final byte[] payload;

        Message(long id, String sender, String predicate, String topic, byte[] payload) {
            this.id = id;
            this.sender = sender;
            this.filter = predicate.isEmpty() ? null : Query.filter(predicate);
            this.topic = topic;
            this.payload = payload;
        }

        @Override
        public byte[] reply() {
            byte[] receipt = handled.get(id);
            if (receipt != null) {
                return receipt;
            }
            Node.Handler handler = handlers.get(topic);
            if (handler == null || (filter != null && !filter.matches(host))) {
                return NOTHING;
            }
            receipt = new ByteWriter().text(station.self.name()).toByteArray();
            handled.put(id, receipt);
            handler.receive(sender, payload);
            return receipt;
        }

        @Override
        public byte[] merge(List<byte[]> replies) {
            return Tally.concatenate(replies);
        }
    }
}
