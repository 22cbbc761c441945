package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Function;

/** For each kind of request that hosts answer for themselves, how this host reads one. */
public final class RequestHandlers {

    private final Map<RequestHandler.Kind, Function<ByteReader, RequestHandler>> readers =
            new EnumMap<>(RequestHandler.Kind.class);

    public void register(RequestHandler.Kind kind, Function<ByteReader, RequestHandler> reader) {
        readers.put(kind, reader);
    }

    RequestHandler read(ByteReader in) {
        RequestHandler.Kind kind = RequestHandler.Kind.CODES.find(in.upTo(Integer.MAX_VALUE));
        Function<ByteReader, RequestHandler> reader = kind == null ? null : readers.get(kind);
        if (reader == null) {
            throw unknownKind();
        }
        return reader.apply(in);
    }

    static MalformedException unknownKind() {
        return new MalformedException("it does not know this kind of request; upgrade it");
    }
}
