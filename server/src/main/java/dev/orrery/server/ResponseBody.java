package dev.orrery.server;

import java.util.Set;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.jspecify.annotations.Nullable;

/** A response's body, which the server asks for more bytes whenever the socket has room. */
abstract class ResponseBody implements AsyncEntityProducer {
    static final long ENDLESS = -1;

    private final String type;
    private final long length;

    ResponseBody(String type, long length) {
        this.type = type;
        this.length = length;
    }

    @Override
    public final String getContentType() {
        return type;
    }

    @Override
    public long getContentLength() {
        return length;
    }

    @Override
    public final boolean isChunked() {
        return length == ENDLESS;
    }

    @Override
    public final @Nullable String getContentEncoding() {
        return null;
    }

    @Override
    public final Set<String> getTrailerNames() {
        return Set.of();
    }

    @Override
    public final boolean isRepeatable() {
        return false;
    }

    @Override
    public final void failed(Exception cause) {
        releaseResources();
    }

    @Override
    public void releaseResources() {}
}
