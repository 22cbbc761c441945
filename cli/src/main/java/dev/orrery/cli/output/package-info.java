/** What commands print, made safe for a terminal or a spreadsheet. */
@NullMarked
package dev.orrery.cli.output;

import org.jspecify.annotations.NullMarked;
