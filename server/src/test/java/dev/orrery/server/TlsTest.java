package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import dev.orrery.server.access.PemFile;
import dev.orrery.server.access.TlsIdentity;
import dev.orrery.server.metrics.HttpTraffic;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Instant;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.apache.hc.core5.ssl.SSLContexts;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS, with certificates and keys as OpenSSL writes them. */
@Timeout(60)
class TlsTest {
    private static final String NEW_EC = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

    @TempDir
    static Path directory;

    private final Agent agent = Agent.builder().name("/web1").start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, "token", () -> {});

    @BeforeAll
    static void makeAuthorities() throws Exception {
        openssl("req -x509 " + NEW_EC + " -keyout root.key -out root.crt -subj /CN=root");
        openssl("req -x509 " + NEW_EC
                + " -keyout middle.key -out middle.crt -subj /CN=middle -CA root.crt -CAkey root.key");
        issue("ecparam -name prime256v1 -genkey -out leaf.key", "leaf");
        openssl("pkey -in leaf.key -aes128 -passout pass:x -out locked.key");
        openssl("ec -in leaf.key -aes128 -passout pass:x -out old-locked.key");
        openssl("x509 -in leaf.crt -outform der -out leaf.der");
        Files.writeString(directory.resolve("cut.crt"), text("leaf.crt").substring(0, 200));
    }

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "genrsa -out k.key 2048",
                "genrsa -traditional -out k.key 2048",
                "ecparam -name secp384r1 -genkey -out k.key",
                "genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -text -out k.key",
                "genpkey -algorithm ed25519 -out k.key"
            })
    void eachKindOfKeyServesFromOneFileWithItsChainInAnyOrder(String makeKey) throws Exception {
        issue(makeKey, "k");
        String all = "Bag Attributes\n" + text("middle.crt") + text("k.key") + text("root.crt") + text("k.crt");
        Files.writeString(directory.resolve("all.pem"), all.replace("\n", "\r\n"));
        try (SSLSocket socket = connect(server.serveTls(ANY_PORT, identity("all.pem", "all.pem")))) {
            assertThat(send(socket, "GET /v1/attributes", "").readLine()).contains("200");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            leaf.crt | root.key       | belongs to no certificate
            leaf.crt | locked.key     | passphrase
            leaf.crt | old-locked.key | passphrase
            leaf.crt | leaf.crt       | holds no private key, only CERTIFICATE
            leaf.key | leaf.crt       | only EC PARAMETERS, EC PRIVATE KEY
            leaf.der | leaf.key       | in PEM form
            cut.crt  | leaf.key       | cut short
            absent   | leaf.key       | no such file
            """)
    void aWrongFileIsNamed(String certificate, String key, String message) {
        assertThatThrownBy(() -> identity(certificate, key))
                .isInstanceOf(OrreryException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aCertificateOutsideItsDatesIsReported() {
        TlsIdentity identity = identity("leaf.crt", "leaf.key");
        assertThat(identity.lapse(identity.expiry())).isEmpty();
        assertThat(identity.lapse(identity.expiry().plusSeconds(1)).orElseThrow())
                .contains("expired");
        assertThat(identity.lapse(Instant.EPOCH).orElseThrow()).contains("not valid until");
    }

    @Test
    void aRenewedCertificateServesTheNextConnection() throws Exception {
        InetSocketAddress address = server.serveTls(ANY_PORT, identity("root.crt", "root.key"));
        server.renew(identity("leaf.crt", "leaf.key"));
        try (SSLSocket socket = connect(address)) {
            assertThat(socket.getSession().getPeerPrincipal().getName()).isEqualTo("CN=leaf");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCandidateWhoseClientGoesStopsStanding(boolean abruptly) throws Exception {
        InetSocketAddress address = server.serveTls(ANY_PORT, identity("leaf.crt", "leaf.key"));
        try (Socket plain = new Socket(address.getAddress(), address.getPort());
                Socket socket = sockets().createSocket(plain, "localhost", 0, true)) {
            assertThat(send(socket, "POST /v1/elections/e", "{}").readLine()).contains("200");
            await().until(() ->
                    agent.coordinator().election("e").leader().leader().isPresent());
            if (abruptly) {
                plain.close();
            }
        }
        await().until(() -> agent.coordinator().election("e").leader().leader().isEmpty());
    }

    @Test
    void unfinishedHandshakesCountAgainstTheLimitUntilTheyEndAndPlainTextIsNotServed() throws Exception {
        RequestDispatcher dispatcher = (head, authorization) -> RequestDispatcher.Admission.refusal(HttpReply.done());
        HttpListener listener = new HttpListener(
                ANY_PORT,
                "--http",
                dispatcher,
                2,
                new HttpTraffic(),
                new HostMemory("/a", new MemoryBudget(1 << 20)),
                new RenewableTls(identity("leaf.crt", "leaf.key")));
        InetSocketAddress address = listener.address();
        try {
            try (Socket first = new Socket(address.getAddress(), address.getPort());
                    Socket second = new Socket(address.getAddress(), address.getPort())) {
                assertThatThrownBy(() -> connect(address)).isInstanceOf(IOException.class);
                assertThat(send(first, "GET /healthz", "").lines()).noneMatch(line -> line.contains("HTTP"));
                second.getOutputStream().write(22);
            }
            await().ignoreExceptions().untilAsserted(() -> {
                try (Socket first = connect(address);
                        Socket second = connect(address)) {
                    assertThat(send(first, "GET /", "").readLine()).contains("200");
                    assertThat(send(second, "GET /", "").readLine()).contains("200");
                }
            });
        } finally {
            listener.close();
        }
    }

    private static BufferedReader send(Socket socket, String start, String body) throws IOException {
        String request = start + " HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer token\r\nContent-Length: "
                + body.length() + "\r\n\r\n" + body;
        socket.getOutputStream().write(request.getBytes(UTF_8));
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    private static SSLSocket connect(InetSocketAddress address) throws Exception {
        SSLSocket socket = (SSLSocket) sockets().createSocket(address.getAddress(), address.getPort());
        socket.startHandshake();
        return socket;
    }

    /** They trust only the root, so the server must send the rest of the chain. */
    private static SSLSocketFactory sockets() throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry(
                "root",
                new PemFile(directory.resolve("root.crt"), "the root")
                        .certificates()
                        .get(0));
        return SSLContexts.custom().loadTrustMaterial(store, null).build().getSocketFactory();
    }

    private static TlsIdentity identity(String certificate, String key) {
        return TlsIdentity.read(directory.resolve(certificate), directory.resolve(key));
    }

    private static void issue(String makeKey, String name) throws Exception {
        openssl(makeKey);
        openssl("req -x509 -key N.key -out N.crt -subj /CN=N -CA middle.crt -CAkey middle.key"
                .replaceAll("\\bN\\b", name));
        if (name.equals("leaf")) {
            Files.writeString(directory.resolve("leaf.crt"), text("leaf.crt") + text("middle.crt"));
        }
    }

    private static String text(String file) throws IOException {
        return Files.readString(directory.resolve(file));
    }

    private static void openssl(String arguments) throws Exception {
        Process process = new ProcessBuilder(("openssl " + arguments).split(" ", -1))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(said).isZero();
    }
}
