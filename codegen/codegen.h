/* From a built kernel to code. Failures abandon the kernel's arena, with the cause recorded. */
#ifndef CODEGEN_CODEGEN_H
#define CODEGEN_CODEGEN_H

#include "codegen/ir.h"

struct ir_parameter {
    bool is_buffer;
    enum ir_access access;
    int bytes; /* of a scalar */
    struct ir_binding binding;
};

struct ir_summary {
    const char *name;
    int group_size;
    int registers;       /* see ir_allow_registers() */
    int parameter_count; /* those that the kernel uses, in the order that it takes them */
    const struct ir_parameter *parameters;
    /* The instructions themselves. Equal keys mean the same kernel, so no fact can be left out. */
    const void *key;
    size_t key_bytes;
};

struct code {
    const void *data;
    size_t bytes;
};

/* Drops what is unused. Call it once, after the last instruction and before printing. */
struct ir_summary ir_finish(struct ir *ir);

/* Both verify the IR first. The OpenCL C ends in a zero byte, which `bytes` does not count. */
struct code print_opencl_c(const struct ir *ir);
/* A module that SPIRV-Tools has validated. */
struct code print_spirv(const struct ir *ir);
const char *disassemble_spirv(struct arena *arena, struct code module);

#endif
