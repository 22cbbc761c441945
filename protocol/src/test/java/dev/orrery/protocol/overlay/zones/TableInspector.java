package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.Node;

/** Reads what a node's tables do not show in answers. */
public final class TableInspector {
    private TableInspector() {}

    /** Whether it has lost track of more hosts of one zone than a sketch can name, and so goes by their number. */
    public static boolean countsUnnamedHosts(Node node) {
        return TableCorruptor.field(node, "overlay") instanceof ZoneOverlay overlay
                && overlay.view.tables().stream()
                        .map(Table::lost)
                        .anyMatch(tombstone ->
                                tombstone != null && tombstone.row().head().width() > 0);
    }
}
