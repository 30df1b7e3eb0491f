/* All that examples/freestanding.c gets besides libgcc. qemu-arm runs it as a Linux program that makes one system call.
 */
#include <stddef.h>
#include <stdint.h>

int classify(const int8_t input[4]);

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((volatile char *)to)[at] = ((const char *)from)[at];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((volatile char *)to)[at] = (char)byte;
    return to;
}

#if defined(__arm__) || defined(__aarch64__)
void start(void)
{
    const int status = 40 + 2 * classify((const int8_t[]){1, 2, 3, 4}) + classify((const int8_t[]){4, 3, 2, 1});
#ifdef __arm__
    __asm__ volatile("mov r0, %0\n movs r7, #1\n svc 0" : : "r"(status) : "r0");
#else
    __asm__ volatile("mov w0, %w0\n mov x8, #93\n svc 0" : : "r"(status) : "x0");
#endif
}
#endif
