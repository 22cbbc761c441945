package dev.orrery.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.server.access.TokenScope;
import dev.orrery.server.dashboard.Asset;
import dev.orrery.server.dashboard.BrowserSessions;
import dev.orrery.server.dashboard.FaultControls;
import dev.orrery.server.dashboard.Overview;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/**
 * Serves the dashboard under {@code /ui/}, and passes all other requests to the API.
 *
 * <p>A browser sends its session token in a header. A cookie would also be sent to every other port of the host, and
 * with requests that other sites make. A session may use only the routes listed here, and only while its sponsor (the
 * API token that asked for the sign-in link) may read.
 */
final class DashboardDispatcher implements RequestDispatcher {
    private static final String ROOT = "/ui/";

    private final Agent agent;
    private final Router router;
    private final Function<String, TokenScope> scopeOfToken;
    private @Nullable BrowserSessions sessions;
    private volatile @Nullable FaultControls controls;

    DashboardDispatcher(Agent agent, Router router, Function<String, TokenScope> scopeOfToken) {
        this.agent = agent;
        this.router = router;
        this.scopeOfToken = scopeOfToken;
    }

    /**
     * A path that signs one browser in. The code is in the URL's fragment, so it appears in no request, log or
     * referrer.
     */
    String newLink(String sponsor) {
        return ROOT + "#code=" + sessions().newCode(sponsor);
    }

    void offer(FaultControls demo) {
        controls = demo;
    }

    @Override
    public Admission admit(ApiRequest head, String secret) {
        String path = head.path();
        if (head.method().equals("GET") && (path.equals("/") || path.equals("/ui"))) {
            return atOnce(HttpReply.json(HttpStatus.SC_MOVED_TEMPORARILY, Json.object())
                    .withHeader(HttpHeaders.LOCATION, "ui/"));
        }
        if (!path.startsWith(ROOT)) {
            return router.admit(head, secret);
        }
        String name = path.substring(ROOT.length());
        String route = head.method() + " " + name;
        if (route.matches("GET ([^/]*\\.[^/]*)?")) {
            return atOnce(file(name.isEmpty() ? "index.html" : name));
        }
        return switch (route) {
            case "POST links" -> admitLink(secret);
            case "POST session" -> admitCode(secret);
            default ->
                sponsorOf(secret)
                        .map(sponsor -> admitSession(head, route, secret, sponsor))
                        .orElseGet(() -> Admission.refusal(unauthorized("the session has ended")));
        };
    }

    private Admission admitLink(String token) {
        TokenScope held = scopeOfToken.apply(token);
        if (!held.includes(TokenScope.READ)) {
            return Admission.refusal(
                    held == TokenScope.NONE
                            ? Router.unauthorized()
                            : forbidden("this token has the scope " + held + ", and the dashboard needs read"));
        }
        return onWorker(false, () -> true, request -> HttpReply.ok(Json.object("path", newLink(token))));
    }

    private Admission admitSession(ApiRequest head, String route, String session, String sponsor) {
        BooleanSupplier permitted = () -> sponsorOf(session).isPresent();
        if (route.matches("POST v1/query|GET v1/(attributes|members|queries|queries/[^/]+)")) {
            String inner = head.target().substring(ROOT.length() - 1);
            Admission admission = router.admit(head.withTarget(inner), sponsor);
            return new Admission(
                    admission.takesBody(),
                    (request, respond) -> admission.action().accept(request.withTarget(inner), respond),
                    permitted);
        }
        FaultControls demo = faultControlsFor(sponsor);
        if (demo != null && route.matches("POST demo/(kill|revive|split|heal)")) {
            return onWorker(true, permitted, request -> play(demo, route, request));
        }
        return switch (route) {
            case "GET status" -> onWorker(false, permitted, request -> HttpReply.ok(Overview.status(agent, demo)));
            case "GET graph" ->
                onWorker(
                        false,
                        permitted,
                        request -> HttpReply.ok(
                                Overview.graph(agent, request.parameters("zone").zone())));
            case "DELETE session" ->
                onWorker(false, permitted, request -> {
                    sessions().end(session);
                    return HttpReply.done();
                });
            default -> Admission.refusal(forbidden("a dashboard's session may only read: use an API token for this"));
        };
    }

    private Admission admitCode(String code) {
        Optional<String> session = sessions().redeem(code);
        Optional<String> sponsor = session.flatMap(this::sponsorOf);
        if (sponsor.isEmpty()) {
            return Admission.refusal(unauthorized("this link has been used, or has expired"));
        }
        FaultControls demo = faultControlsFor(sponsor.get());
        return onWorker(false, () -> true, request -> {
            if (demo != null) {
                demo.opened();
            }
            return HttpReply.ok(Json.object("session", session.orElseThrow()));
        });
    }

    private static HttpReply play(FaultControls demo, String route, ApiRequest request) {
        switch (route.substring(route.indexOf('/') + 1)) {
            case "kill" -> demo.kill(request.fields("name").text("name"));
            case "revive" -> demo.revive(request.fields("name").text("name"));
            case "split" -> demo.split();
            default -> demo.heal();
        }
        return HttpReply.done();
    }

    private static HttpReply file(String name) {
        return Asset.named(name)
                .map(asset -> new HttpReply(
                        HttpStatus.SC_OK,
                        Asset.HEADERS,
                        HttpReply.of(asset.type(), asset.text()).body()))
                .orElseGet(() -> HttpReply.error(HttpStatus.SC_NOT_FOUND, "the dashboard has no such file"));
    }

    private Optional<String> sponsorOf(String session) {
        return sessions()
                .sponsorOf(session)
                .filter(sponsor -> scopeOfToken.apply(sponsor).includes(TokenScope.READ));
    }

    private @Nullable FaultControls faultControlsFor(String sponsor) {
        return scopeOfToken.apply(sponsor).includes(TokenScope.ADMIN) ? controls : null;
    }

    private synchronized BrowserSessions sessions() {
        if (sessions == null) {
            sessions = new BrowserSessions(() -> NANOSECONDS.toMillis(System.nanoTime()));
        }
        return sessions;
    }

    /** Replies without a worker, so that requests that need no token cannot fill the workers' queue. */
    private static Admission atOnce(HttpReply reply) {
        return new Admission(false, (request, respond) -> respond.accept(reply), () -> true);
    }

    private Admission onWorker(boolean takesBody, BooleanSupplier permitted, Function<ApiRequest, HttpReply> serve) {
        return new Admission(takesBody, (request, respond) -> router.onWorker(serve, request, respond), permitted);
    }

    private static HttpReply unauthorized(String cause) {
        return HttpReply.error(HttpStatus.SC_UNAUTHORIZED, cause + ": `orrery ui` prints a new link")
                .withHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
    }

    private static HttpReply forbidden(String message) {
        return HttpReply.error(HttpStatus.SC_FORBIDDEN, message);
    }
}
