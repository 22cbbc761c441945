package dev.orrery.sim.report;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.Value;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/**
 * One HTML file with its style, scripts and data inside. All that users wrote travels in the data, which the scripts
 * put on the page as text.
 */
final class Page {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

    private Page() {}

    /** @param name of the resources {@code name.html} and {@code name.js} */
    static String render(String name, Map<String, ?> data) {
        return """
                <!doctype html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
                <title>Orrery</title>
                <style>%s%s</style>
                %s
                <script id="data" type="application/json">%s</script>
                <script>%s</script>
                <script>%s%s</script>
                </html>
                """.formatted(
                        resource(UPLOT + "uPlot.min.css"),
                        resource("page.css"),
                        resource(name + ".html"),
                        Value.of(data).toJson().replace("<", "\\u003c"),
                        resource(UPLOT + "uPlot.iife.min.js"),
                        resource("page.js"),
                        resource(name + ".js"));
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(Page.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
