package dev.orrery.cli.output;

import dev.orrery.daemon.text.SafeText;
import java.util.Locale;

/** The ways to print a result. */
public enum Format {
    TABLE,
    JSON,
    CSV;

    /** Whole lines, safe to print. */
    public String render(Listing result) {
        return switch (this) {
            case TABLE -> TextTable.render(result);
            case JSON -> SafeText.line(result.json()) + "\n";
            case CSV -> CsvTable.render(result);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
