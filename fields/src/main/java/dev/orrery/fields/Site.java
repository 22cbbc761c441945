package dev.orrery.fields;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A named call in a program. It identifies that call's value in the node's previous round and in its neighbours'
 * exports. Sites form a tree, shared by threads.
 */
final class Site {
    private static final int SCANNED_CHILDREN = 8;

    enum Kind {
        REPEAT,
        SCOPE,
        SHARE,
        NEIGHBORS,
        BRANCH;

        boolean isSent() {
            return this != REPEAT && this != SCOPE;
        }
    }

    final @Nullable Site parent;
    final int slot;
    final Kind kind;
    private final SlotLayout layout;
    private final String name;
    private final Class<?> code;
    private final Map<String, Site> children = new ConcurrentHashMap<>();
    /** Names are nearly always a few literals, which are found by identity faster than any hash table could. */
    private volatile Site[] firstChildren = {};

    Site(SlotLayout layout, @Nullable Site parent, String name, Kind kind, Class<?> code, int slot) {
        this.layout = layout;
        this.parent = parent;
        this.name = name;
        this.kind = kind;
        this.code = code;
        this.slot = slot;
    }

    /** The site of this name. {@code childCode} is the class of the caller's lambda, which tells callers apart. */
    Site child(String childName, Kind childKind, Class<?> childCode) {
        Site child = find(childName);
        if (child == null) {
            child = add(childName, childKind, childCode);
        }
        if (child.code != childCode || child.kind != childKind) {
            throw child.clash();
        }
        return child;
    }

    @SuppressWarnings("ReferenceEquality") // Only a shortcut: equal text is found in the map.
    private @Nullable Site find(String childName) {
        for (Site child : firstChildren) {
            if (child.name == childName) {
                return child;
            }
        }
        return children.get(childName);
    }

    private Site add(String childName, Kind childKind, Class<?> childCode) {
        synchronized (layout) {
            Site child = children.get(childName);
            if (child == null) {
                child = layout.place(this, childName, childKind, childCode);
                children.put(childName, child);
                if (firstChildren.length < SCANNED_CHILDREN) {
                    Site[] more = Arrays.copyOf(firstChildren, firstChildren.length + 1);
                    more[more.length - 1] = child;
                    firstChildren = more;
                }
            }
            return child;
        }
    }

    private AlignmentException clash() {
        return new AlignmentException("\"" + this + "\" names two different pieces of code, so nodes would mix their"
                + " values. Give each its own name; to run different code on different nodes, use round.branch.");
    }

    /** The path of a child, the same on every node. */
    String pathOf(String childName) {
        return parent == null ? childName : this + "/" + childName;
    }

    @Override
    public String toString() {
        return parent == null ? "" : parent.pathOf(name);
    }
}
