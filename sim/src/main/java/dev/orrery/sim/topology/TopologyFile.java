package dev.orrery.sim.topology;

import dev.orrery.sim.text.MalformedLineException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Reads a file with the reader that its content calls for. */
final class TopologyFile {
    private static final long MAX_BYTES = 512L << 20;
    private static final Pattern GML = Pattern.compile("(?i)(^|\\s)graph\\s*\\[");
    private static final int SNIFFED_CHARS = 4096;
    private static final String NOT_TEXT = "the file is not UTF-8 text; unpack it, or save it as UTF-8";

    private TopologyFile() {}

    static Topology read(Path file, OptionalDouble radius) throws IOException {
        try {
            if (Files.isDirectory(file)) {
                throw new TopologyException("this is a directory, not a file");
            }
            if (Files.size(file) > MAX_BYTES) {
                throw new TopologyException("the file is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
            }
            String text = Files.readString(file);
            return parse(text.startsWith("\uFEFF") ? text.substring(1) : text, radius);
        } catch (NoSuchFileException e) {
            throw new TopologyException(file + ": no such file; name one, or geometric:N, line:N, ring:N or grid:WxH");
        } catch (CharacterCodingException e) {
            throw new TopologyException(file + ": " + NOT_TEXT);
        } catch (TopologyException | MalformedLineException e) {
            throw new TopologyException(file + ": " + e.getMessage());
        }
    }

    private static Topology parse(String text, OptionalDouble radius) {
        if (text.indexOf('\0') >= 0) {
            throw new TopologyException(NOT_TEXT);
        }
        String head = text.substring(0, Math.min(text.length(), SNIFFED_CHARS)).stripLeading();
        Function<String, Graph> reader;
        if (head.matches("(?s)<(\\?xml|!--|!DOCTYPE|(\\w+:)?graphml).*")) {
            reader = GraphMlReader::read;
        } else if (head.startsWith("{") || head.startsWith("[")) {
            reader = NetJsonReader::read;
        } else if (GML.matcher(head).find()) {
            reader = GmlReader::read;
        } else {
            TopologyTable table = TopologyTable.parse(text);
            return radius.isPresent() ? PositionsReader.read(table, radius.getAsDouble()) : LinksReader.read(table);
        }
        if (radius.isPresent()) {
            throw new TopologyException("the file has its links already, so a radius does not apply");
        }
        return reader.apply(text).toTopology();
    }
}
