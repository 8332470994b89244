/* Reading a kernel's signature from SPIR-V, and getting a module into OpenCL. */
#include "test/level_zero/driver.h"

#include <spawn.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HEADER_WORDS = 5,
    BOUND_WORD = 3,
};

struct reader {
    const char *name;
    uint32_t entry_point;
    bool is_inside;
    struct parameter *types; /* by id */
    struct signature *signature;
};

static void read_instruction(struct reader *reader, SpvOp op, const uint32_t *operands)
{
    struct signature *signature = reader->signature;
    if (op == SpvOpEntryPoint && strcmp((const char *)&operands[2], reader->name) == 0)
        reader->entry_point = operands[1];
    else if (op == SpvOpExecutionMode && operands[0] == reader->entry_point &&
             operands[1] == SpvExecutionModeLocalSize)
        signature->required_group_size = operands[2];
    else if (op == SpvOpTypeInt || op == SpvOpTypeFloat)
        reader->types[operands[0]].bytes = operands[1] / 8;
    else if (op == SpvOpTypePointer)
        reader->types[operands[0]] = (struct parameter){sizeof(void *), .is_pointer = true};
    else if (op == SpvOpFunction)
        reader->is_inside = operands[1] == reader->entry_point;
    else if (op == SpvOpFunctionParameter && reader->is_inside &&
             signature->parameter_count < MAX_ARGUMENT_BYTES)
        signature->parameters[signature->parameter_count++] = reader->types[operands[0]];
}

bool signature_read(const uint32_t *words, size_t count, const char *name,
                    struct signature *signature)
{
    struct reader reader = {name, .signature = signature};
    reader.types = object_create(words[BOUND_WORD] * sizeof *reader.types);
    for (size_t i = HEADER_WORDS; i < count; i += words[i] >> SpvWordCountShift)
        read_instruction(&reader, words[i] & SpvOpCodeMask, &words[i + 1]);
    object_destroy(reader.types);
    return reader.entry_point != 0;
}

static bool run_translator(int input, int output)
{
    char *const arguments[] = {
        "llvm-spirv-15", "-r", "--spirv-target-env=CL1.2", "/dev/stdin", "-o", "-", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    /* A sanitizer or C++ runtime that was preloaded for the tests is not meant for it. */
    char *const environment[] = {NULL};
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environment) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* Fences are left out. PoCL's own do nothing, and it has none by the translator's name. */
static bool write_without_fences(int file, const uint32_t *words, size_t bytes)
{
    const size_t count = bytes / sizeof *words;
    for (size_t i = 0, length; i < count; i += length) {
        length = i == 0 ? HEADER_WORDS : words[i] >> SpvWordCountShift;
        if (length == 0 || length > count - i)
            return false;
        if ((words[i] & SpvOpCodeMask) != SpvOpMemoryBarrier &&
            write(file, words + i, length * sizeof *words) < 0)
            return false;
    }
    return true;
}

/* Debian's PoCL takes no SPIR-V, but does take the LLVM bitcode that it translates to. */
static cl_program program_from_translation(const void *spirv, size_t bytes)
{
    cl_program program = NULL;
    const int input = memfd_create("spirv", MFD_CLOEXEC);
    const int output = memfd_create("bitcode", MFD_CLOEXEC);
    if (write_without_fences(input, spirv, bytes) && run_translator(input, output)) {
        const size_t length = lseek(output, 0, SEEK_END);
        const unsigned char *bitcode = mmap(NULL, length, PROT_READ, MAP_PRIVATE, output, 0);
        if (bitcode != MAP_FAILED) {
            program = clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &length,
                                                &bitcode, NULL, NULL);
            munmap((void *)bitcode, length);
        }
    }
    close(input);
    close(output);
    return program;
}

cl_program program_from_spirv(const void *spirv, size_t bytes, const char **options)
{
    *options = opencl.takes_spirv ? "" : "-x spir -spir-std=1.2";
    if (bytes < HEADER_WORDS * sizeof(uint32_t) || *(const uint32_t *)spirv != SpvMagicNumber)
        return NULL;
    return opencl.takes_spirv ? clCreateProgramWithIL(opencl.context, spirv, bytes, NULL)
                              : program_from_translation(spirv, bytes);
}
