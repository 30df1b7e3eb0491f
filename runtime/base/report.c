#include "report.h"

#include <float.h>
#include <stdarg.h>

typedef struct tw_cursor {
    char *at, *last;
} tw_cursor;

static void put_char(tw_cursor *cursor, char c)
{
    if (cursor->at < cursor->last)
        *cursor->at++ = c;
    *cursor->at = '\0';
}

/* A caller's text can be in it, and the message must stay one line. */
static void put_text(tw_cursor *cursor, const char *text)
{
    for (; *text != '\0' && cursor->at < cursor->last; text++)
        put_char(cursor, (char)((unsigned char)*text < ' ' ? '?' : *text));
}

static void put_unsigned(tw_cursor *cursor, size_t value)
{
    size_t power = 1;
    while (value / power >= 10)
        power *= 10;
    for (; power != 0; power /= 10)
        put_char(cursor, (char)('0' + value / power % 10));
}

static void put_signed(tw_cursor *cursor, ptrdiff_t value)
{
    if (value < 0)
        put_char(cursor, '-');
    put_unsigned(cursor, tw_magnitude(value));
}

/* Six significant digits. */
static void put_real(tw_cursor *cursor, double value)
{
    if (value < 0) {
        put_char(cursor, '-');
        value = -value;
    }
    if (!(value > 0 && value <= DBL_MAX)) {
        put_text(cursor, value == 0 ? "0" : value > 0 ? "inf" : "nan");
        return;
    }
    int exponent = 0;
    for (; value >= 9.999995; exponent++)
        value /= 10;
    for (; value < 0.9999995; exponent--)
        value *= 10;
    const bool plain = exponent >= -4 && exponent < 6;
    const int point = plain ? exponent : 0; /* the power of ten that the first digit stands for */
    size_t digits = (size_t)(value * 1e5 + 0.5);
    for (int place = point > 0 ? point : 0; place >= 0 || digits != 0; place--) {
        if (place == -1)
            put_char(cursor, '.');
        put_unsigned(cursor, place > point ? 0 : digits / 100000);
        digits = place > point ? digits : digits % 100000 * 10;
    }
    if (!plain) {
        put_char(cursor, 'e');
        put_signed(cursor, exponent);
    }
}

static void put_formatted(tw_error *error, const char *format, va_list arguments)
{
    tw_cursor cursor = {error->text, error->text + sizeof error->text - 1};
    while (*cursor.at != '\0')
        cursor.at++;
    for (; *format != '\0'; format++) {
        if (*format != '%') {
            put_char(&cursor, *format);
            continue;
        }
        const char kind = *++format;
        format += kind == 'z' || kind == 't';
        if (kind == 's')
            put_text(&cursor, va_arg(arguments, const char *));
        else if (kind == 'g')
            put_real(&cursor, va_arg(arguments, double));
        else if (kind == 'z' || kind == 'u')
            put_unsigned(&cursor, kind == 'z' ? va_arg(arguments, size_t) : va_arg(arguments, unsigned));
        else
            put_signed(&cursor, kind == 't' ? va_arg(arguments, ptrdiff_t) : va_arg(arguments, int));
    }
}

TW_PRIVATE void tw_extend_message(const tw_report *report, const char *format, ...)
{
    if (report->error == NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    put_formatted(report->error, format, arguments);
    va_end(arguments);
}

TW_PRIVATE void tw_begin_message(const tw_report *report, tw_status status, const char *format, ...)
{
    if (report->error == NULL)
        return;
    report->error->status = (int32_t)status;
    report->error->text[0] = '\0';
    tw_extend_message(report, "%s: ", report->subject);
    va_list arguments;
    va_start(arguments, format);
    put_formatted(report->error, format, arguments);
    va_end(arguments);
}
