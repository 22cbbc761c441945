package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** For each kind of request that hosts answer for themselves, how this host reads one. */
public final class RequestHandlers {
    private static final List<RequestHandler.Kind> KINDS = List.of(RequestHandler.Kind.values());

    private final Map<RequestHandler.Kind, Function<ByteReader, RequestHandler>> readers =
            new EnumMap<>(RequestHandler.Kind.class);

    public void register(RequestHandler.Kind kind, Function<ByteReader, RequestHandler> reader) {
        readers.put(kind, reader);
    }

    RequestHandler read(ByteReader in) {
        return Objects.requireNonNull(readers.get(in.oneOf(KINDS))).apply(in);
    }
}
