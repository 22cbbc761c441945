package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Makes a key and its certificate with OpenSSL. */
final class SelfSigned {
    private SelfSigned() {}

    /** Puts both in one file, and returns its name. The subject is such as {@code DNS:localhost}. */
    static String write(Path file, String subject) throws Exception {
        String command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -"
                + " -addext subjectAltName=" + subject + " -subj /CN=" + file.getFileName();
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .redirectOutput(file.toFile())
                .start();
        assertThat(openssl.waitFor()).isZero();
        return file.toString();
    }
}
