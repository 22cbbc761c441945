package dev.orrery.sql.eval;

import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Numbers the expressions that can leave out an invalid value. The number is called a site, and a state carries it in
 * place of the expression's text.
 */
public final class WarningSites {
    private final SqlText text;
    private final List<String> descriptions = new ArrayList<>();
    private final Map<String, Integer> numbers = new HashMap<>();

    public WarningSites(SqlText text) {
        this.text = text;
    }

    public int of(Expr expr) {
        String description = text.quote(expr);
        Integer known = numbers.putIfAbsent(description, descriptions.size());
        if (known != null) {
            return known;
        }
        descriptions.add(description);
        return descriptions.size() - 1;
    }

    public List<String> descriptions() {
        return List.copyOf(descriptions);
    }
}
