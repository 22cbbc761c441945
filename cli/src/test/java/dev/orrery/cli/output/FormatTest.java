package dev.orrery.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.server.Json;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FormatTest {
    @Test
    void aTableAlignsNumbersRightAndWideCharactersByTheirWidth() {
        Listing result = Listing.parse(
                "{\"columns\":[\"city\",\"n\",\"tags\"],\"rows\":[[\"東京\",1.10,[\"a\"]],[\"Zürich\",null,true]]}");

        assertThat(Format.TABLE.render(result)).isEqualTo("""
                city       n  tags
                ------  ----  -----
                東京    1.10  ["a"]
                Zürich  NULL  true
                """);
    }

    @Test
    void csvKeepsNumbersAndDisarmsEveryFormula() {
        Listing result = Listing.parse("""
                {"columns": ["=c", "d"], "rows": [[-1, null], ["-1+1", ""], ["  =A1", "@x"], ["a;=1", "a,\\"b\\"\\nc"]]}""");

        assertThat(Format.CSV.render(result))
                .isEqualTo("'=c,d\n-1,\n'-1+1,\"\"\n'  =A1,'@x\n\"a;=1\",\"a,\"\"b\"\"\nc\"\n");
    }

    @ParameterizedTest
    @EnumSource(Format.class)
    void noControlCharacterGetsThrough(Format format) {
        String hostile = Value.of(IntStream.concat(IntStream.rangeClosed(0, 0x9F), IntStream.of(0x202E, 0x2066))
                        .mapToObj(Character::toString)
                        .collect(Collectors.joining()))
                .toJson();
        String json = "{\"columns\":[" + hostile + "],\"rows\":[[" + hostile + "],[[" + hostile + "]]]}";

        String output = format.render(Listing.parse(json));

        assertThat(output).doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n\\t]]").contains("202e");
        if (format == Format.JSON) {
            assertThat(Json.fields(output)).isEqualTo(Json.fields(json));
        }
    }

    @ParameterizedTest
    @EnumSource(Format.class)
    void aListingMadeHerePrintsAsItsJsonWould(Format format) {
        List<Object> row =
                List.of(Value.NULL, -1, Value.parse("1.10"), Double.NEGATIVE_INFINITY, true, "-1", List.of("a"));
        Value.Obj table = Json.table(Collections.nCopies(row.size(), "c"), List.of(row));
        assertThat(format.render(Listing.of(table))).isEqualTo(format.render(Listing.parse(table.toJson())));
    }

    @Test
    void whatAnAnswerLacksIsAlwaysSaid() {
        Listing result = Listing.parse(
                "{\"columns\":[\"n\"],\"rows\":[],\"hosts\":3,\"missing\":[\"/eu\"],\"failed\":2,\"warnings\":[\"w\"]}");

        assertThat(result.coverage().missing()).isNotEmpty();
        assertThat(String.join("\n", result.caveats()))
                .contains("warning: w", "missing from this answer: /eu", "2 hosts have failed");
    }
}
