package dev.orrery.fields;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Gives each site of a program a slot in the exports, in the order in which this process meets them. Between processes
 * a site goes by its tag, a hash of its path; a neighbour's export may bring a tag before the local node gets there.
 */
final class SlotLayout {
    static final int MAX_SITES = 4096;

    private final Site root = new Site(this, null, "", Site.Kind.SCOPE, SlotLayout.class, -1);
    private final Map<Integer, Integer> slotsByTag = new HashMap<>();
    private final List<Integer> tags = new ArrayList<>();
    private final Map<Integer, Site> sitesBySlot = new ConcurrentHashMap<>();
    private volatile int size;

    Site root() {
        return root;
    }

    int size() {
        return size;
    }

    synchronized Site place(Site parent, String name, Site.Kind kind, Class<?> code) {
        String path = parent.pathOf(name);
        int slot = slotOf(tagOf(path));
        if (slot < 0) {
            throw new AlignmentException("The program has used more than " + MAX_SITES + " names, the last being \""
                    + path + "\". To separate nodes by a value that keeps changing, use round.partition.");
        }
        Site site = new Site(this, parent, name, kind, code, slot);
        Site rival = sitesBySlot.putIfAbsent(slot, site);
        if (rival != null) {
            throw new AlignmentException(
                    "\"" + path + "\" and \"" + rival + "\" would look the same to neighbours. Rename one of them.");
        }
        return site;
    }

    /** FNV-1a, under which short names do not collide as they do under {@code String.hashCode}. */
    private static int tagOf(String path) {
        return path.chars().reduce(0x811C9DC5, (hash, next) -> (hash ^ next) * 0x01000193);
    }

    /** The slot of a tag, or -1 if the tag is new and there is no room. */
    synchronized int slotOf(int tag) {
        Integer slot = slotsByTag.get(tag);
        if (slot != null) {
            return slot;
        }
        if (tags.size() == MAX_SITES) {
            return -1;
        }
        slotsByTag.put(tag, tags.size());
        tags.add(tag);
        size = tags.size();
        return tags.size() - 1;
    }

    synchronized int tagAt(int slot) {
        return tags.get(slot);
    }

    /** Whether neighbours see a slot. A slot that only neighbours have used must be one that is sent. */
    boolean isSent(int slot) {
        Site site = sitesBySlot.get(slot);
        return site == null || site.kind.isSent();
    }

    /** The slots that hold a value, in an order that does not depend on which thread or process met them first. */
    List<Integer> filledSlots(Export export) {
        return IntStream.range(0, export.slots())
                .filter(slot -> export.at(slot) != null)
                .boxed()
                .sorted(Comparator.comparingInt(this::tagAt))
                .toList();
    }
}
