// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <locale.h>
#include <unistd.h>

#include "base/text.h"
#include "screen.h"
#include "terminal.h"

#define FOOTER_LINES	2

static SCREEN *screen;

bool screen_open(void)
{
	setlocale(LC_CTYPE, "");
	screen = terminal_is_capable(stdout) ? newterm(NULL, stdout, stdin) : NULL;
	if (!screen)
		return false;
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	curs_set(0);
	return true;
}

void screen_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen);
	screen = NULL;
}

size_t screen_lines(void)
{
	return ev5_max(getmaxy(stdscr), FOOTER_LINES + 1) - FOOTER_LINES;
}

static void show_line(int row, const char *line, attr_t style)
{
	size_t width;

	mvaddnstr(row, 0, line, (int)ev5_text_fit(line, COLS, &width));
	mvchgat(row, 0, -1, style, 0, NULL);
}

void screen_show(char *page, size_t title, const char *note, const char *keys)
{
	erase();
	for (size_t row = 0; page && row < screen_lines(); row++)
		show_line((int)row, strsep(&page, "\n"), row == title ? A_REVERSE : A_NORMAL);
	if (LINES > FOOTER_LINES) {
		show_line(LINES - 2, note, A_BOLD);
		show_line(LINES - 1, keys, A_REVERSE);
	}
	refresh();
}

int screen_key(void)
{
	int key = screen && isatty(STDIN_FILENO) ? getch() : ERR;

	if (key == ERR)
		return SCREEN_NO_KEY;
	return key == KEY_RESIZE ? SCREEN_RESIZED : key;
}
