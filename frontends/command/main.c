/* The kiln command: its arguments, its messages, and `kiln devices`. */
#include "frontends/command/command.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: kiln devices\n"
    "       kiln eval FORMULA [NAME=FILE.npy | NAME=NUMBER]... [-o FILE.npy]... [OPTION]...\n"
    "\n"
    "FORMULA is in NumPy's syntax, such as 'd = a - b; sum(d*d)'; @FILE reads it from a file.\n"
    "\n"
    "  -o FILE.npy    write a result, one -o for each; without any, results are printed\n"
    "  --dump         print each kernel to stderr\n"
    "  --no-fusion    run one kernel per operation\n"
    "  --device SPEC  opencl:N, level-zero:N, gpu or cpu\n"
    "  --repeat N     time 7 batches of N evaluations\n"
    "  --stats        end stderr with one line of JSON: launches, compiles, memory and times\n";

/* A driver's log or a file's name may hold line breaks, and the message must be one line. */
static void print_message(const char *message, const char *ending)
{
    char line[ERROR_TEXT_BYTES];
    snprintf(line, sizeof line, "%s", message);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    fprintf(stderr, "kiln: %s%s\n", line, ending);
}

int report_failure(void)
{
    print_message(kiln_last_error(), "");
    return EXIT_FAILURE;
}

int report_usage(const char *format, ...)
{
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_message(message, "; see kiln --help");
    return EXIT_USAGE;
}

static bool is(const char *argument, const char *text)
{
    return strcmp(argument, text) == 0;
}

/* ---- kiln devices ---- */

static int list_devices(void)
{
    static const char *const kinds[] = {
        [KILN_DEVICE_GPU] = "gpu", [KILN_DEVICE_CPU] = "cpu", [KILN_DEVICE_OTHER] = "other"};
    const kiln_device *chosen = kiln_find_device(NULL);
    if (kiln_device_count() == 0)
        return report_failure();
    for (size_t i = 0; i < kiln_device_count(); i++) {
        const kiln_device *device = kiln_device_at(i);
        const kiln_device_info *info = device ? kiln_get_device_info(device) : NULL;
        if (!info)
            return report_failure();
        printf("%-13s %-5s %s (%s %s, %.1f GiB%s%s)%s\n", info->spec, kinds[info->kind], info->name,
               info->platform, info->driver_version, (double)info->memory_bytes / (1 << 30),
               info->has_float64 ? ", float64" : "", info->takes_spirv ? ", SPIR-V" : "",
               device == chosen ? " [default]" : "");
    }
    return EXIT_SUCCESS;
}

/* ---- kiln eval ---- */

/* Whether the text starts with a name and '='. */
static bool is_input(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || (unsigned char)text[length] >= 0x80 || isalnum(text[length]))
        length++;
    return length > 0 && text[length] == '=' && !isdigit((unsigned char)text[0]);
}

static int add_input(struct request *request, char *argument)
{
    if (!is_input(argument))
        return report_usage("'%s' is not NAME=FILE.npy or NAME=NUMBER, and a formula with spaces "
                            "needs quotes",
                            argument);
    char *source = strchr(argument, '=');
    *source++ = '\0';
    if (*source == '\0')
        return report_usage("the input '%s' has no file or number", argument);
    for (size_t i = 0; i < request->input_count; i++)
        if (is(request->input_names[i], argument))
            return report_usage("the input '%s' is given twice", argument);
    request->input_names[request->input_count] = argument;
    request->input_sources[request->input_count++] = source;
    return EXIT_SUCCESS;
}

static int set_output(struct request *request, const char *path)
{
    for (size_t i = 0; i < request->output_count; i++)
        if (is(request->outputs[i], path) && !is(path, "/dev/null"))
            return report_usage("two results would be written to %s", path);
    request->outputs[request->output_count++] = path;
    return EXIT_SUCCESS;
}

static int set_device(struct request *request, const char *spec)
{
    request->device = spec;
    return EXIT_SUCCESS;
}

static int set_repeats(struct request *request, const char *count)
{
    char *end;
    errno = 0;
    request->repeats = strtol(count, &end, 10);
    if (errno != 0 || *end != '\0' || request->repeats < 1)
        return report_usage("--repeat takes a count of 1 or more, not '%s'", count);
    return EXIT_SUCCESS;
}

static const struct option {
    const char *name;
    int (*set)(struct request *request, const char *value);
} options[] = {{"-o", set_output}, {"--device", set_device}, {"--repeat", set_repeats}, {0}};

/* For "--name" and "--name=value". getopt would take a formula such as "-a + b" for options. */
static const struct option *find_option(const char *argument)
{
    const size_t length = strcspn(argument, "=");
    for (const struct option *option = options; option->name; option++)
        if (strlen(option->name) == length && strncmp(argument, option->name, length) == 0)
            return option;
    return NULL;
}

static bool set_flag(struct request *request, const char *argument)
{
    if (is(argument, "--dump"))
        return request->dumps = true;
    if (is(argument, "--no-fusion"))
        return request->forbids_fusion = true;
    if (is(argument, "--stats"))
        return request->prints_statistics = true;
    return false;
}

/* "--x" is a formula only if x is an input; otherwise it is a misspelt option. */
static bool is_unknown_option(const char *argument, char *const *later)
{
    const size_t length = strlen(argument);
    if (length < 3 || strncmp(argument, "--", 2) != 0 || !isalpha((unsigned char)argument[2]) ||
        strspn(argument, "-abcdefghijklmnopqrstuvwxyz") != length)
        return false;
    const size_t name_length = strcspn(argument + 2, "-");
    for (; *later; later++)
        if (strncmp(*later, argument + 2, name_length) == 0 && (*later)[name_length] == '=')
            return false;
    return true;
}

/* Reads one argument, and its value if it has one. */
static int read_argument(struct request *request, char ***next)
{
    char *argument = *(*next)++;
    const struct option *option = find_option(argument);
    if (option && strchr(argument, '='))
        return option->set(request, strchr(argument, '=') + 1);
    if (option)
        return **next ? option->set(request, *(*next)++)
                      : report_usage("%s needs a value", argument);
    if (set_flag(request, argument))
        return EXIT_SUCCESS;
    if (!request->formula && is(argument, "--")) {
        request->formula = **next ? *(*next)++ : NULL;
        return EXIT_SUCCESS;
    }
    if (request->formula ? argument[0] == '-' : is_unknown_option(argument, *next))
        return report_usage("unknown option '%s'", argument);
    if (request->formula)
        return add_input(request, argument);
    request->formula = argument;
    return EXIT_SUCCESS;
}

static int read_and_run(struct request *request, char **arguments)
{
    while (*arguments) {
        const int status = read_argument(request, &arguments);
        if (status != EXIT_SUCCESS)
            return status;
    }
    return request->formula ? run_eval(request) : report_usage("kiln eval needs a formula");
}

static int eval(size_t count, char **arguments)
{
    const char **lists = calloc(3 * count + 1, sizeof *lists);
    if (!lists) {
        error_out_of_memory();
        return report_failure();
    }
    struct request request = {
        .input_names = lists, .input_sources = lists + count, .outputs = lists + 2 * count};
    const int status = read_and_run(&request, arguments);
    free(lists);
    return status;
}

static int run_command(int count, char **arguments)
{
    if (count < 2)
        return report_usage("expected 'devices' or 'eval FORMULA'");
    const char *command = arguments[1];
    if (is(command, "help") || is(command, "-h") || is(arguments[count - 1], "--help"))
        return fputs(help, stdout) < 0;
    if (is(command, "--version"))
        return printf("kiln %s\n", kiln_version()) < 0;
    if (is(command, "devices"))
        return count == 2 ? list_devices() : report_usage("kiln devices takes no arguments");
    if (is(command, "eval"))
        return eval((size_t)count - 2, arguments + 2);
    return report_usage("unknown command '%s': expected 'devices' or 'eval'", command);
}

int main(int count, char **arguments)
{
    const int status = run_command(count, arguments);
    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(KILN_ERROR_FILE, "cannot write to standard output: %s", strerror(errno));
        return report_failure();
    }
    return status;
}
