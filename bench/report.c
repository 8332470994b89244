#include "bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_WIDTH = 26,
    FIGURE_WIDTH = 8
};

static FILE *json;
static int tables, rows;

static void write_string(const char *text)
{
    fputc('"', json);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            fprintf(json, "\\u%04x", *text);
        else
            fputc(*text, json);
    }
    fputc('"', json);
}

static void write_fields(const struct field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", json);
        write_string(fields[i].name);
        fputs(": ", json);
        if (fields[i].text)
            write_string(fields[i].text);
        else if (!isfinite(fields[i].number))
            fputs("null", json);
        else
            fprintf(json, fields[i].whole ? "%.0f" : "%.5e", fields[i].number);
    }
}

void report_begin(const char *json_path)
{
    const kiln_device_info *device = kiln_get_device_info(NULL);
    printf("%s (%s, %s %s), N = %lld, R = %lld\n", device->name, device->spec, device->platform,
           device->driver_version, (long long)options.n, (long long)options.r);
    if (!json_path)
        return;
    json = fopen(json_path, "w");
    if (!json)
        fail("cannot write the JSON file");
    const struct field fields[] = {
        TEXT("device", device->name),
        TEXT("kind", options.on_gpu ? "gpu" : "cpu"),
        TEXT("platform", device->platform),
        TEXT("driver", device->driver_version),
        WHOLE("N", options.n),
        WHOLE("R", options.r),
        WHOLE("batches", options.batches),
    };
    fputc('{', json);
    write_fields(fields, COUNT(fields));
    fputs(",\n\"tables\": {", json);
}

void report_table(const char *title)
{
    printf("\n%s\n", title);
    if (json) {
        fputs(tables ? "],\n" : "\n", json);
        write_string(title);
        fputs(": [", json);
    }
    tables++;
    rows = 0;
}

static void print_cell(const struct field *field, bool first, const char *text)
{
    int width = (int)strlen(field->name);
    if (first)
        printf("%-*s", NAME_WIDTH, text);
    else
        printf("  %*s", width > FIGURE_WIDTH ? width : FIGURE_WIDTH, text);
}

static void print_value(const struct field *field, bool first)
{
    char figure[32] = "-";
    double size = fabs(field->number);
    int decimals = field->whole || size >= 100 ? 0 : size >= 10 ? 1 : 2;
    if (isfinite(size))
        snprintf(figure, sizeof figure, "%.*f", decimals, field->number);
    print_cell(field, first, field->text ? field->text : figure);
}

void report_row(const struct field *fields, size_t count)
{
    if (rows == 0) {
        for (size_t i = 0; i < count; i++)
            print_cell(&fields[i], i == 0, fields[i].name);
        putchar('\n');
    }
    for (size_t i = 0; i < count; i++)
        print_value(&fields[i], i == 0);
    putchar('\n');
    fflush(stdout);
    if (json) {
        fputs(rows ? ",\n {" : "\n {", json);
        write_fields(fields, count);
        fputc('}', json);
    }
    rows++;
}

void report_end(void)
{
    if (!json)
        return;
    fputs(tables ? "]}}\n" : "}}\n", json);
    if (fclose(json) != 0)
        fail("cannot write the JSON file");
}
