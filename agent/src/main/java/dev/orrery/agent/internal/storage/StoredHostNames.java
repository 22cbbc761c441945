package dev.orrery.agent.internal.storage;

import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.coordination.locks.voter.VoterLogHeader;
import dev.orrery.coordination.polls.BallotLog;
import dev.orrery.protocol.overlay.PeerCache;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What a data directory that names no owner shows of its host's name. A ballot in a vote shows nothing, because hosts
 * also store each other's.
 */
final class StoredHostNames {
    private StoredHostNames() {}

    /** The name of the voter that wrote its log, if it has one. */
    static Optional<String> voter(Path directory) {
        return read(directory.resolve(Storage.LOCK_LOG), VoterLogHeader::hostOf, Optional.empty());
    }

    /** Describes the directory's host, if it cannot have had this name. */
    static Optional<String> otherThan(String host, Path directory, PeerCache cache) {
        Optional<String> zone = cache.zones().keySet().stream()
                .filter(own -> !Names.isBelow(host, own))
                .findFirst();
        if (zone.isPresent()) {
            return Optional.of("a host in the zone " + zone.get());
        }
        Set<String> candidates = read(directory.resolve(Storage.BALLOT_LOG), BallotLog::possibleOwners, Set.of());
        return candidates.isEmpty() || candidates.contains(host)
                ? Optional.empty()
                : Optional.of("one of the hosts " + Names.few(List.copyOf(candidates)));
    }

    private static <T> T read(Path log, Function<List<byte[]>, T> reader, T unknown) {
        try (BatchFile file = new BatchFile(log)) {
            return reader.apply(file.read());
        } catch (MalformedException damaged) {
            // The service that opens the log reports it, with the remedy.
            return unknown;
        }
    }
}
