package dev.orrery.protocol;

import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.support.Recent;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The questions of one-off queries, and this host's replies to them. */
final class Sampler {
    private static final int MAX_CALLS = 16_384;

    private final Station station;
    private final LocalHost host;
    private final Recent<String, Query> compiled;

    /** For each snapshot, the stamp of the last write before this host first heard of it. */
    private final Recent<Long, Long> floors;

    Sampler(Station station, LocalHost host) {
        this.station = station;
        this.host = host;
        this.compiled = new Recent<>(station.time, 60_000, 16);
        this.floors = new Recent<>(station.time, History.KEEP_MILLIS, MAX_CALLS);
    }

    /** @param cut null to read each host as it is */
    byte[] question(Query query, Pass pass, @Nullable Cut cut) {
        compiled.put(query.sql(), query);
        ByteWriter out = new ByteWriter()
                .u8(Surveys.SQL)
                .text(query.sql())
                .bytes(pass.bindings())
                .bool(cut != null);
        if (cut != null) {
            cut.write(out);
        }
        return out.toByteArray();
    }

    Survey open(ByteReader in) {
        Pass pass = compile(in.text()).pass(in.bytes());
        Cut cut = in.bool() ? Cut.read(in) : null;
        if (cut != null) {
            station.observe(cut.stamp());
        }
        return new Survey() {
            @Override
            public byte[] reply() {
                Host row = cut == null ? host : rowAt(cut);
                String name = station.self.name();
                return (row == null
                                ? Sample.declinedBy(name)
                                : Sample.of(name, host.uptimeMillis(), pass.encode(pass.lift(row))))
                        .encode();
            }

            @Override
            public byte[] merge(List<byte[]> replies) {
                return Sample.merge(replies.stream().map(Sample::decode).toList(), pass)
                        .encode();
            }
        };
    }

    /** With the limits of a one-off query. */
    Query compile(String sql) {
        Query query = compiled.get(sql);
        if (query == null) {
            query = Query.compile(sql, Limits.ONE_OFF);
            compiled.put(sql, query);
        }
        return query;
    }

    /** Null if the cut would lack a write that may be older than the call, or is older than the history. */
    private @Nullable Host rowAt(Cut cut) {
        History history = host.attributes.history;
        history.keep();
        Long floor = floors.get(cut.call());
        if (floor == null) {
            floor = history.lastStamp();
            floors.put(cut.call(), floor);
        }
        // A clock does not follow an absurd stamp, and later writes could then fall below it.
        boolean between = floor < cut.stamp() && cut.stamp() <= station.stamp();
        return between && host.uptimeMillis() >= cut.minUptimeMillis() ? host.before(cut.stamp()) : null;
    }
}
