package dev.orrery.server.access;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Tokens and their scopes. They are stored and looked up by SHA-256 digest, so a look-up's timing reveals nothing about
 * them, and a token file need hold no secret. Error messages never quote text that may be a token.
 */
public final class ApiTokens {
    public static final ApiTokens NONE = new ApiTokens(Map.of());
    public static final int MIN_CHARS = 16;

    private static final int RANDOM_BYTES = 32;
    private static final String DIGEST = "sha256:";

    private final Map<String, TokenScope> byDigest;

    private ApiTokens(Map<String, TokenScope> byDigest) {
        this.byDigest = byDigest;
    }

    public static ApiTokens of(String token, TokenScope scope) {
        return new ApiTokens(Map.of(digest(token), scope));
    }

    /** Reads lines of {@code SCOPE TOKEN} or {@code SCOPE sha256:DIGEST}, with {@code #} comments. */
    public static ApiTokens read(Path file) {
        Map<String, TokenScope> byDigest = new HashMap<>();
        List<String> lines = TextFile.read(file, "the token file", 4).lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            List<String> words = Arrays.stream(lines.get(i).split("\\h+"))
                    .filter(word -> !word.isEmpty())
                    .takeWhile(word -> !word.startsWith("#"))
                    .toList();
            if (!words.isEmpty()) {
                add(words, byDigest, file + ": line " + (i + 1) + ": ");
            }
        }
        return new ApiTokens(byDigest);
    }

    public static String generate() {
        byte[] secret = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(secret);
        return HexFormat.of().formatHex(secret);
    }

    /** The form in which a token file lists a token without revealing it. */
    public static String digest(String token) {
        try {
            return DIGEST
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(token.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Whether the text can be sent in an HTTP header without escaping. */
    public static boolean isPrintable(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) <= ' ' || text.charAt(i) > '~') {
                return false;
            }
        }
        return !text.isEmpty();
    }

    /** The union of both sets. A token that is in both gets its scope from {@code others}. */
    public ApiTokens with(ApiTokens others) {
        Map<String, TokenScope> all = new HashMap<>(byDigest);
        all.putAll(others.byDigest);
        return new ApiTokens(all);
    }

    /**
     * The token's scope. The empty token never has one, even if a file lists its digest, as a script with an unset
     * variable might write.
     */
    public TokenScope scopeOf(String token) {
        return token.isEmpty() ? TokenScope.NONE : byDigest.getOrDefault(digest(token), TokenScope.NONE);
    }

    private static void add(List<String> words, Map<String, TokenScope> byDigest, String where) {
        TokenScope scope = TokenScope.named(words.get(0))
                .filter(named -> words.size() == 2)
                .orElseThrow(
                        () -> new OrreryException(
                                BAD_INPUT,
                                where
                                        + "write a scope (metrics, read or admin), a space and a token; a comment begins with #"));
        TokenScope earlier = byDigest.put(digestIn(words.get(1), where), scope);
        if (earlier != null && earlier != scope) {
            throw new OrreryException(BAD_INPUT, where + "an earlier line gives this token the scope " + earlier);
        }
    }

    private static String digestIn(String word, String where) {
        String lower = word.toLowerCase(Locale.ROOT);
        if (word.contains("\"") || word.contains("'")) {
            throw new OrreryException(BAD_INPUT, where + "write the token without quotes");
        }
        if (lower.startsWith(DIGEST)) {
            if (!lower.matches(DIGEST + "[0-9a-f]{64}")) {
                throw new OrreryException(BAD_INPUT, where + DIGEST + " must be followed by 64 hexadecimal digits");
            }
            return lower;
        }
        if (word.length() < MIN_CHARS || !isPrintable(word)) {
            throw new OrreryException(
                    BAD_INPUT,
                    where + "a token needs " + MIN_CHARS
                            + " or more printable ASCII characters: make one with `orrery token`");
        }
        return digest(word);
    }
}
