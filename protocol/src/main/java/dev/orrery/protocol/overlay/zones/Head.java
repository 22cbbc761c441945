package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a row says of its hosts, apart from their states.
 *
 * @param width how many named children of its zone the row stands for: one, unless it is a range
 * @param failureTimeoutMillis the longest of its live hosts', which those who watch the row wait at least
 * @param names which hosts it has, alive or failed, and which have departed
 * @param representatives up to three of its hosts; the first issues the row
 * @param nominees up to three others, from whom the zone above chooses, so that no host serves at every level
 */
record Head(
        long members,
        long failed,
        long width,
        long failureTimeoutMillis,
        NameSketch names,
        List<Contact> representatives,
        List<Contact> nominees) {
    static final int REPRESENTATIVES = 3;

    static Head ofHost(Contact host, long failureTimeoutMillis) {
        return new Head(1, 0, 1, failureTimeoutMillis, NameSketch.of(host.name(), 0), List.of(host), List.of());
    }

    /** The head of a row that stands for some live branches, at least one, and for the tombstones beside them. */
    static Head summarize(List<? extends Branch> branches, List<Row> tombstones) {
        long members = 0;
        long failed = 0;
        long width = 0;
        long failureTimeoutMillis = 0;
        List<Contact> free = new ArrayList<>();
        List<Contact> serving = new ArrayList<>();
        List<NameSketch> names = new ArrayList<>(branches.size() + tombstones.size());
        for (Row tombstone : tombstones) {
            failed += tombstone.failedHosts();
            names.add(tombstone.head().names);
        }
        for (Branch branch : branches) {
            Head head = branch.head();
            names.add(head.names);
            members += head.members;
            failed += head.failed;
            failureTimeoutMillis = Math.max(failureTimeoutMillis, head.failureTimeoutMillis);
            width += branch.key().isNamed() ? 1 : head.width;
            free.addAll(head.nominees);
            (branch.key().kind == Key.Kind.HOST ? free : serving).addAll(head.representatives);
        }
        List<Contact> best = best(free, 2 * REPRESENTATIVES);
        int chosen = Math.min(REPRESENTATIVES, best.size());
        List<Contact> representatives = new ArrayList<>(best.subList(0, chosen));
        representatives.addAll(best(serving, REPRESENTATIVES - chosen));
        return new Head(
                capped(members),
                capped(failed),
                capped(width),
                failureTimeoutMillis,
                NameSketch.union(names),
                List.copyOf(representatives),
                List.copyOf(best.subList(chosen, best.size())));
    }

    /** So that one absurd count below cannot make every row above it unreadable. */
    private static long capped(long count) {
        return Math.min(count, Integer.MAX_VALUE);
    }

    /** Ranked by hash, so that the choice is spread over the children and seldom changes as others come and go. */
    private static List<Contact> best(List<Contact> candidates, int count) {
        List<Contact> best = new ArrayList<>(count + 1);
        for (Contact candidate : candidates) {
            int place = best.size();
            while (place > 0 && candidate.rank() < best.get(place - 1).rank()) {
                place--;
            }
            if (place < count) {
                best.add(place, candidate);
                if (best.size() > count) {
                    best.remove(count);
                }
            }
        }
        return best;
    }

    /** Alive or failed. */
    long hosts() {
        return members + failed;
    }

    Contact issuer() {
        return representatives.get(0);
    }

    /** Everyone whom the row names, the issuer first. */
    List<Contact> contacts() {
        return nominees.isEmpty()
                ? representatives
                : Stream.concat(representatives.stream(), nominees.stream()).toList();
    }

    /** Whether this can replace an earlier head without a host vanishing. */
    boolean accountsFor(Head earlier) {
        return names.accountsFor(earlier.names);
    }

    /** The same contacts with other counts. */
    Head counting(long newMembers, long newFailed, long newWidth, NameSketch newNames) {
        return new Head(newMembers, newFailed, newWidth, failureTimeoutMillis, newNames, representatives, nominees);
    }

    Head naming(NameSketch newNames) {
        return counting(members, failed, width, newNames);
    }

    long hash() {
        long hash = Hashes.of(Hashes.of(members, failed), Hashes.of(width, representatives.size()));
        return hash(hash(Hashes.of(hash, failureTimeoutMillis) + names.hash(), representatives), nominees);
    }

    private static long hash(long seed, List<Contact> contacts) {
        long hash = seed;
        for (Contact contact : contacts) {
            hash = Hashes.of(hash + contact.rank(), contact.address().hashCode());
        }
        return hash;
    }

    /** Whether it names the same hosts, to be watched with the same timeout. */
    boolean hasSameContacts(Head other) {
        return failureTimeoutMillis == other.failureTimeoutMillis
                && representatives.equals(other.representatives)
                && nominees.equals(other.nominees);
    }

    static long count(ByteReader in) {
        return in.upTo(Integer.MAX_VALUE);
    }

    void write(ByteWriter out) {
        names.write(out.varint(members).varint(failed).varint(width).varint(failureTimeoutMillis));
        out.list(representatives, Contact::write).list(nominees, Contact::write);
    }

    static Head read(ByteReader in) {
        Head head = new Head(
                count(in),
                count(in),
                count(in),
                in.upTo((int) NodeConfig.MAX_FAILURE_TIMEOUT_MILLIS),
                NameSketch.read(in),
                in.list(Contact::read),
                in.list(Contact::read));
        int representatives = head.representatives.size();
        if (representatives == 0 || representatives > REPRESENTATIVES || head.nominees.size() > REPRESENTATIVES) {
            throw new MalformedException("a row needs from one to three representatives");
        }
        return head;
    }
}
