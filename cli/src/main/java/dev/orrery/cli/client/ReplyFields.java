package dev.orrery.cli.client;

import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.daemon.text.SafeText;
import dev.orrery.server.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The fields of a reply that is not an answer. */
final class ReplyFields {

    private final Map<String, Value> values;

    ReplyFields(String json) {
        this(Json.fields(json));
    }

    ReplyFields(Map<String, Value> values) {
        this.values = values;
    }

    Coverage coverage() {
        return Listing.coverageOf(values);
    }

    Value get(String name) {
        return values.getOrDefault(name, Value.NULL);
    }

    String text(String name) {
        return get(name).display();
    }

    List<Value> list(String name) {
        return get(name) instanceof Value.Array array ? array.items() : List.of();
    }

    List<String> texts(String name) {
        return list(name).stream().map(Value::display).toList();
    }

    /** Some fields as a table of one row; in JSON, the whole reply. */
    String render(Format format, String... columns) {
        if (format == Format.JSON) {
            return SafeText.line(new Value.Obj(values).toJson()) + "\n";
        }
        List<Value> row = Stream.of(columns).map(this::get).toList();
        return format.render(Listing.of(List.of(columns), List.of(row)));
    }
}
