package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.List;

/** Parses operators by precedence climbing, and leaves their operands to {@link OperandParser}. */
final class ExprParser {
    private static final int OR = 1;
    private static final int AND = 2;
    private static final int NOT = 3;
    private static final int IS = 4;
    private static final int COMPARISON = 5;
    private static final int MEMBERSHIP = 6;
    private static final int OTHER = 7;
    private static final int SUM = 8;
    private static final int PRODUCT = 9;
    private static final int POWER = 10;
    private static final int SIGN = 11;

    private final SqlText text;
    private final Tokens tokens;
    private final OperandParser operands;

    ExprParser(SqlText text, Tokens tokens) {
        this.text = text;
        this.tokens = tokens;
        this.operands = new OperandParser(text, tokens, this);
    }

    Expr expression() {
        return above(0);
    }

    List<Expr> listUntil(String closing) {
        return operands.listUntil(closing);
    }

    Select parenthesizedSelect() {
        tokens.expect("(");
        tokens.descend();
        Select select = new SelectParser(text, tokens).select();
        tokens.ascend();
        tokens.expect(")");
        return select;
    }

    Expr subquery(String use, int start, List<Expr> args) {
        Select select = parenthesizedSelect();
        return Expr.subquery(use, select, args, text, start, tokens.end());
    }

    /** An expression that stops before IN, for {@code position(a IN b)}. */
    Expr beforeIn() {
        return above(MEMBERSHIP);
    }

    /** Reads what may follow a key of ORDER BY. */
    SortKey direction(Expr key) {
        boolean descending = !tokens.accept("asc") && tokens.accept("desc");
        boolean nullsFirst = !tokens.accept("nulls", "last") && tokens.accept("nulls", "first");
        return new SortKey(key, descending, nullsFirst);
    }

    /** An expression whose operators all bind tighter than {@code floor}. */
    private Expr above(int floor) {
        tokens.descend();
        Expr left = prefixed();
        int previous = 0;
        for (int level = level(); level > floor; level = level()) {
            if (level == COMPARISON && previous == COMPARISON) {
                throw tokens.error(
                        tokens.peek().start(), "comparisons cannot be chained", "join them with AND, or use BETWEEN");
            }
            left = switch (level) {
                case OR, AND -> chain(left, level);
                case IS -> is(left);
                case MEMBERSHIP -> membership(left);
                default -> binary(left, level);
            };
            previous = level;
        }
        tokens.ascend();
        return left;
    }

    private int level() {
        return switch (tokens.peek().bare()) {
            case "or" -> OR;
            case "and" -> AND;
            case "is", "isnull", "notnull" -> IS;
            case "=", "==", "<>", "!=", "<", "<=", ">", ">=" -> COMPARISON;
            case "not", "between", "in", "like", "ilike", "similar" -> MEMBERSHIP;
            case "||",
                    "&",
                    "|",
                    "<<",
                    ">>",
                    "~",
                    "!~",
                    "~*",
                    "!~*",
                    "~~",
                    "!~~",
                    "~~*",
                    "!~~*",
                    "^@",
                    "&&",
                    "@>",
                    "<@" -> OTHER;
            case "+", "-" -> SUM;
            case "*", "/", "//", "%" -> PRODUCT;
            case "^", "**" -> POWER;
            default -> 0;
        };
    }

    private Expr prefixed() {
        int start = tokens.peek().start();
        if (tokens.accept("not")) {
            return call("not", start, above(NOT));
        } else if (tokens.accept("~")) {
            return call("unary ~", start, above(OTHER));
        } else if (tokens.accept("+")) {
            return call("unary +", start, above(SIGN));
        } else if (!operands.atNumber() && tokens.accept("-")) {
            return call("unary -", start, above(SIGN));
        }
        return operands.operand();
    }

    /** A run of ANDs or of ORs is one node, so that a generated list of conditions is not deep. */
    private Expr chain(Expr first, int level) {
        String keyword = tokens.peek().text();
        List<Expr> terms = new ArrayList<>(List.of(first));
        while (tokens.accept(keyword)) {
            terms.add(above(level));
        }
        return operands.call(keyword, first.start(), terms);
    }

    private Expr binary(Expr left, int level) {
        String symbol = tokens.take().text();
        Expr right = above(level);
        int start = left.start();
        boolean negated = symbol.startsWith("!~");
        String operator = negated ? symbol.substring(1) : symbol;
        Expr applied = switch (operator) {
            case "==" -> call("=", start, left, right);
            case "!=" -> call("<>", start, left, right);
            case "^", "**" -> call("pow", start, left, right);
            case "~" -> call("regexp_matches", start, left, right);
            case "~*" -> call("regexp_matches", start, left, right, operands.constant(new Value.Text("i"), start));
            case "~~" -> call("like", start, left, right);
            case "~~*" -> call("ilike", start, left, right);
            case "^@" -> call("starts_with", start, left, right);
            case "&&" -> call("list_has_any", start, left, right);
            case "@>" -> call("list_has_all", start, left, right);
            case "<@" -> call("list_has_all", start, right, left);
            default -> call(operator, start, left, right);
        };
        return negatedIf(negated, applied);
    }

    private Expr is(Expr left) {
        String keyword = tokens.take().text();
        int start = left.start();
        if (!keyword.equals("is")) {
            return negatedIf(keyword.equals("notnull"), call("is null", start, left));
        }
        boolean negated = tokens.accept("not");
        if (tokens.accept("null") || tokens.accept("unknown")) {
            return negatedIf(negated, call("is null", start, left));
        } else if (tokens.accept("distinct", "from")) {
            return negatedIf(!negated, call("is same", start, left, above(IS)));
        } else if (tokens.peek().is("true") || tokens.peek().is("false")) {
            Expr truth = operands.constant(Value.Bool.of(tokens.take().is("true")), start);
            return negatedIf(negated, call("is same", start, left.call("::boolean", left), truth));
        }
        throw tokens.unexpected("NULL, TRUE, FALSE or DISTINCT FROM");
    }

    private Expr membership(Expr left) {
        boolean negated = tokens.accept("not");
        int start = left.start();
        List<Expr> args = new ArrayList<>(List.of(left));
        if (tokens.accept("between")) {
            Expr low = above(MEMBERSHIP);
            tokens.expect("and");
            Expr high = above(MEMBERSHIP);
            return negatedIf(negated, call("and", start, call(">=", start, left, low), call("<=", start, left, high)));
        } else if (tokens.peek(1).is("(") && tokens.atSelect(2) && tokens.accept("in")) {
            return negatedIf(negated, subquery(Expr.IN, start, args));
        } else if (tokens.accept("in", "(")) {
            args.add(expression());
            if (tokens.accept(",")) {
                args.addAll(operands.listUntil(")"));
            } else {
                tokens.expect(")");
            }
            Expr last = args.get(args.size() - 1);
            boolean enclosed = args.size() == 2 && last.is(Expr.Kind.SUBQUERY, Expr.VALUE);
            return negatedIf(
                    negated,
                    enclosed
                            ? Expr.subquery(Expr.IN, last.select(), List.of(left), text, start, tokens.end())
                            : operands.call("in", start, args));
        } else if (tokens.accept("in")) {
            return negatedIf(negated, call("in list", start, above(MEMBERSHIP), left));
        } else if (tokens.accept("similar", "to")) {
            return negatedIf(negated, call("regexp_full_match", start, left, above(MEMBERSHIP)));
        } else if (tokens.peek().is("like") || tokens.peek().is("ilike")) {
            String operator = tokens.take().text();
            args.add(above(MEMBERSHIP));
            if (tokens.accept("escape")) {
                args.add(above(MEMBERSHIP));
            }
            return negatedIf(negated, operands.call(operator, start, args));
        }
        throw tokens.unexpected("IN, BETWEEN, LIKE, ILIKE or SIMILAR TO");
    }

    private Expr negatedIf(boolean negated, Expr expr) {
        return negated ? expr.call("not", expr) : expr;
    }

    private Expr call(String name, int start, Expr... args) {
        return operands.call(name, start, List.of(args));
    }
}
