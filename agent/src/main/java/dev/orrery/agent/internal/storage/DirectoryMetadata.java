package dev.orrery.agent.internal.storage;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Identity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cluster and the host that a data directory belongs to.
 *
 * @param keyIds the cluster keys that the host has been given, the latest first. Many clusters have the default name, so
 *     it is the keys that tell them apart
 * @param copiedLog the hash of a voter's log that came in a copy of the directory and has not been written since, or zero
 */
public record DirectoryMetadata(
        AgentIdentity agentIdentity, List<Long> keyIds, DirectoryLocation location, long copiedLog) {
    /**
     * The cluster, host and authority in an agent's settings.
     *
     * @param host empty if its name is made up at each start
     * @param named whether somebody chose that name, rather than it being the machine's
     * @param authority the fingerprint of the fleet's authority; empty if there is none
     */
    public record AgentIdentity(String cluster, String host, boolean named, String authority) {}

    public static String authorityOf(@Nullable Identity identity) {
        List<Certificate> issuers =
                identity == null ? List.of() : identity.certificate().issuers();
        return issuers.isEmpty()
                ? ""
                : issuers.get(issuers.size() - 1).fingerprint().toString();
    }

    byte[] encode() {
        ByteWriter out = new ByteWriter()
                .text(agentIdentity.cluster)
                .text(agentIdentity.host)
                .bool(agentIdentity.named)
                .text(agentIdentity.authority)
                .list(keyIds, (id, to) -> to.fixed64(id));
        location.write(out);
        return out.fixed64(copiedLog).toByteArray();
    }

    public static DirectoryMetadata decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        AgentIdentity agentIdentity = new AgentIdentity(in.text(), in.text(), in.bool(), in.text());
        DirectoryMetadata metadata = new DirectoryMetadata(
                agentIdentity, in.list(ByteReader::fixed64), DirectoryLocation.read(in), in.fixed64());
        in.end();
        return metadata;
    }
}
