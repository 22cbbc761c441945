package dev.orrery.cli.hosts;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostsFileTest {
    private static final List<HostEntry> EXPECTED = List.of(
            new HostEntry("/eu/web1", Map.of("role", Value.of("web"), "load", Value.of(0.5), "up", Value.of(true))),
            new HostEntry("/007", Map.of("role", Value.of("db"), "up", Value.of(false))));

    @TempDir
    Path directory;

    private final List<String> notes = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "name,role,load,up\n/eu/web1,web,0.5,true\n007,db,,false\n",
                "\uFEFFName,ROLE,Load,Up\r\n/eu/web1,web,0.5,TRUE\r\n007,db,,False",
                "sep=;\rname;role;load;up\r/eu/web1;web;0,5;true\r007;db;;false\r",
                "role\tname\tload\tup\nweb\teu/web1\t0.5\ttrue\ndb\t007\t\tfalse\n",
                "Our hosts, by name and role\n\nname|role|load|up\n/eu/web1|web|0.5|true\n|||\n# spare\n007|db||false\n",
                "name , role, load, up,\n \"/eu/web1\", \"web\", \"0.5\", true,\nname,role,load,up,\n007\u00A0, db, , false,\n,,,,\n",
                "name\trole\tload\tup\n \"/eu/web1\" \tweb\t0.5\ttrue\n// spare\n% idle\n\"007\"\t\"db\"\t\t\"false\"\n",
                "name,zone,role,load,up\n/eu/web1,/eu,web,0.5,true\n007,/,db,,false\n",
                "{\"name\":\"/eu/web1\",\"role\":\"web\",\"load\":0.5,\"up\":true}\n\n{\"Name\":\"007\",\"role\":\"db\",\"load\":null,\"up\":false}",
                "[\n{\"name\":\"/eu/web1\",\n\"role\":\"web\",\"load\":0.5,\"up\":true},\n{\"name\":\"007\",\"role\":\"db\",\"up\":false}]"
            })
    void anInventoryReadsTheSameHoweverItWasSaved(String text) throws IOException {
        assertThat(read(text)).isEqualTo(EXPECTED);
    }

    @Test
    void aSemicolonFileKeepsTheMarksThatCanMeanOnlyOneThing() throws IOException {
        List<HostEntry> hosts = read("```csv\nname;mb;load\na;16\u00A0384;1.125\nb;512;0.5\n```\n");

        assertThat(hosts).hasSize(2);
        assertThat(hosts.get(0).attributes()).isEqualTo(Map.of("mb", Value.of(16384), "load", Value.of(1.125)));
    }

    @Test
    void cellsMayBeSeparatedBySpaces() throws IOException {
        assertThat(read("name role load up\n/eu/web1  web 0.5 true\n")).isEqualTo(EXPECTED.subList(0, 1));
    }

    @Test
    void whatOnlyLooksLikeANumberStaysText() throws IOException {
        Map<String, Value> attributes = read("name,rack,version,ip,ports,disk\na,007,1.10,10.0.0.1,\"80,443\",45%\n")
                .get(0)
                .attributes();

        assertThat(attributes.values())
                .map(Value::toJson)
                .containsExactly("\"007\"", "1.10", "\"10.0.0.1\"", "\"80,443\"", "\"45%\"");
        assertThat(notes).hasSize(2).anyMatch(note -> note.contains("line 2: '45%'"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            host,role~a,web                 | a column `name`
            name,role                       | no hosts
            name,role~a,web~/a,db           | line 3: the host /a is on line 2 too
            name~/eu~/eu/a                  | line 3: /eu/a lies in /eu
            name,role,Role~a,b,c            | line 1: the column 'role' appears twice
            name,role~a,web,extra           | line 2: the cell 'extra'
            name,role~,web                  | line 2: the host has no name
            name,zone~a,eu                  | line 2: the zone 'eu'
            name,n~a,1~Total,1              | line 3: 'Total' looks like
            name,n~a,1~Exported on Monday   | line 3: 'Exported on Monday'
            name;n~a;1,024                  | line 2: in the column n
            name;n~a;0,5~b;1.024            | line 3: in the column n
            name;n~a;16.384~b;512           | line 2: in the column n
            name role load~a 0.5            | line 2: a cell is missing
            name,role~a,"web~b,db           | quote
            {"name":"a"}~{"name":}          | line 2: not valid JSON
            {"name":"a"}~7                  | line 2: expected a JSON object
            {"name":"a","v":1,"V":2}        | line 1: 'V' appears twice
            """)
    void whatIsWrongOrAmbiguousIsRefusedWithItsLine(String text, String message) {
        assertThatThrownBy(() -> read(text.replace('~', '\n')))
                .isInstanceOf(OrreryException.class)
                .hasMessageContainingAll("inventory", message);
    }

    @Test
    void anotherEncodingIsNamed() throws IOException {
        Path file = Files.writeString(directory.resolve("wide.csv"), "name\na\n", UTF_16);
        assertThatThrownBy(() -> HostsFile.read(file, notes::add)).hasMessageContaining("save it as UTF-8");
    }

    private List<HostEntry> read(String text) throws IOException {
        return HostsFile.read(Files.writeString(directory.resolve("inventory"), text), notes::add);
    }
}
