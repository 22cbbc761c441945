package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.slf4j.LoggerFactory;

/** A response's status, its own headers and its body. */
record HttpReply(int status, Map<String, String> headers, AsyncEntityProducer body) {
    static final String JSON = "application/json";

    static HttpReply ok(Value body) {
        return json(HttpStatus.SC_OK, body);
    }

    /** An empty object, for a request that succeeded and has no result. */
    static HttpReply done() {
        return ok(Json.object());
    }

    static HttpReply table(List<String> columns, Stream<List<?>> rows) {
        return ok(Json.table(columns, rows.toList()));
    }

    static HttpReply json(int status, Value body) {
        return new HttpReply(status, Map.of(), new BufferedBody(JSON, out -> Json.write(body, out)));
    }

    /** A line end is added to the text. */
    static HttpReply of(String type, String text) {
        return of(type, out -> out.raw(text.getBytes(UTF_8)));
    }

    static HttpReply of(String type, Consumer<ByteWriter> content) {
        return new HttpReply(HttpStatus.SC_OK, Map.of(), new BufferedBody(type, content));
    }

    static HttpReply error(int status, String message) {
        return json(status, errorJson(message));
    }

    /** The status and message of an {@link OrreryException}. Any other error is logged, and hidden from the client. */
    static HttpReply failure(Throwable error) {
        if (!((error instanceof CompletionException ? error.getCause() : error) instanceof OrreryException refusal)) {
            LoggerFactory.getLogger(ApiServer.class).error("a request failed", error);
            return error(HttpStatus.SC_INTERNAL_SERVER_ERROR, "the agent failed unexpectedly: see its log");
        }
        int status = switch (refusal.kind()) {
            case BAD_INPUT -> HttpStatus.SC_BAD_REQUEST;
            case NOT_FOUND -> HttpStatus.SC_NOT_FOUND;
            case FORBIDDEN -> HttpStatus.SC_FORBIDDEN;
            case CONFLICT -> HttpStatus.SC_CONFLICT;
            case UNAVAILABLE -> HttpStatus.SC_SERVICE_UNAVAILABLE;
        };
        return error(status, String.valueOf(refusal.getMessage()));
    }

    static Value errorJson(String message) {
        return Json.object("error", message);
    }

    HttpReply withHeader(String name, String value) {
        return new HttpReply(status, Map.of(name, value), body);
    }

    /** Encodes the body now, for a caller that holds memory for its values until then. Throws if it does not fit. */
    HttpReply encoded(HostMemory memory) {
        if (body instanceof BufferedBody buffered) {
            buffered.encode(memory);
        }
        return this;
    }
}
