/* The bytes are llvm-mc's, for the text beside them. What is refused follows the kernel's sources for 6.1 and 6.12. */
#include "arch/x86_common.h"
#include "code.h"

#include <stdlib.h>

enum {
	USER = 1 << 0, /* these three are given */
	OLD_KERNEL = 1 << 1,
	THEN_STORE = 1 << 2, /* a store-conditional of 4 bytes follows the one that is judged */
	REFUSED = 1 << 3,    /* and the rest are expected */
	RISKY = 1 << 4,
	INERT = 1 << 5,
	BRANCH = 1 << 6,
	REPLACEABLE = 1 << 7,
	EMULATED = 1 << 8,
};

/* Of several instructions, the last is judged. */
struct row {
	const char *text, *hex;
	size_t length;
	unsigned flags;
	int32_t branch_offset;
};

struct group {
	const char *arch;
	bool thumb;
	const struct row *rows;
	size_t count;
};

static const struct row x86_64_rows[] = {
	{ "nopl 0(%rax,%rax,1)", "0f1f0400", 4, INERT, 0 },
	{ "endbr64", "f30f1efa", 4, INERT, 0 },
	{ "xchg %eax, %r8d", "4190", 2, 0, 0 },
	{ "movabsq $0x1122334455667788, %rax", "48b88877665544332211", 10, 0, 0 },
	{ "lock incl (%rdi)", "f0ff07", 3, 0, 0 },
	{ "lock incl (%rdi)", "f0ff07", 3, USER | REFUSED, 0 },
	{ "callq *%rax", "ffd0", 2, 0, 0 },
	{ "callq *8(%rax)", "ff5008", 3, REFUSED, 0 },
	{ "callq *8(%rax)", "ff5008", 3, USER, 0 },
	{ "callq *16(%rip)", "ff1510000000", 6, REFUSED | REPLACEABLE, 0 },
	{ "callq *16", "ff142510000000", 7, REFUSED | REPLACEABLE, 0 },
	{ "jmpq *(%rax)", "ff20", 2, REFUSED, 0 },
	{ "incl (%rax)", "ff00", 2, 0, 0 },
	{ "int3", "cc", 1, REFUSED, 0 },
	{ "int3", "cc", 1, USER | REFUSED, 0 },
	{ "ud2", "0f0b", 2, REFUSED, 0 },
	{ "ud2", "0f0b", 2, OLD_KERNEL, 0 },
	{ "int $0x80", "cd80", 2, REFUSED, 0 },
	{ "int $0x80", "cd80", 2, OLD_KERNEL, 0 },
	{ "iretq", "48cf", 2, REFUSED, 0 },
	{ "lretq", "48cb", 2, 0, 0 },
	{ "movw %ax, %ss", "8ed0", 2, REFUSED, 0 },
	{ "movw %ax, %ds", "8ed8", 2, 0, 0 },
	{ "vmcall", "0f01c1", 3, REFUSED, 0 },
	{ "swapgs", "0f01f8", 3, 0, 0 },
	{ "cli", "fa", 1, 0, 0 },
	{ "cli", "fa", 1, USER | REFUSED, 0 },
	{ "syscall", "0f05", 2, USER, 0 },
	{ "jne .-20", "75ea", 2, BRANCH, -20 },
	{ "jmp .+1000", "e9e3030000", 5, BRANCH, 1000 },
	{ "je .-1000", "0f8412fcffff", 6, BRANCH, -1000 },
	{ "loop .+8", "e206", 2, BRANCH, 8 },
	{ "vpxor %ymm0, %ymm0, %ymm0", "c5fdefc0", 4, USER | REFUSED, 0 },
	{ "pxor %xmm0, %xmm0", "660fefc0", 4, USER, 0 },
	{ "vmovdqu %ymm0, (%rdi)", "c5fe7f07", 4, RISKY, 0 },
	{ "vmovdqu %ymm0, (%rdi)", "c5fe7f07", 4, OLD_KERNEL, 0 },
	{ "jmpq *(%rax)", "ff20", 2, OLD_KERNEL, 0 },
	{ "vmovdqu %ymm0, (%rdi)", "c5fe7f07", 4, USER | REFUSED, 0 },
	{ "vptest %ymm0, %ymm0", "c4e27d17c0", 5, USER | REFUSED, 0 },
};

static const struct row i386_rows[] = {
	{ "incl %eax", "40", 1, 0, 0 },
	{ "popl %ss", "17", 1, USER | REFUSED, 0 },
	{ "popl %ds", "1f", 1, REFUSED, 0 },
	{ "popl %ds", "1f", 1, USER | REFUSED, 0 },
	{ "pushal", "60", 1, USER, 0 },
	{ "lcall $8, $0", "9a000000000800", 7, REFUSED, 0 },
	{ "calll *4(%eax)", "ff5004", 3, REFUSED, 0 },
	{ "calll *%eax", "ffd0", 2, 0, 0 },
};

static const struct row arm_rows[] = {
	{ "nop", "00f020e3", 4, INERT, 0 },
	{ "push {r4, r5, lr}", "30402de9", 4, 0, 0 },
	{ "pop {r4, pc}", "1080bde8", 4, 0, 0 },
	{ "push {r11, r12, lr, pc}", "00d82de9", 4, 0, 0 },
	{ "push {r11, r12, lr, pc}", "00d82de9", 4, USER | REFUSED, 0 },
	{ "ldr r0, [pc, #8]", "08009fe5", 4, 0, 0 },
	{ "str r0, [sp, #-64]", "40000de5", 4, 0, 0 },
	{ "str r0, [sp, #-68]", "44000de5", 4, REFUSED, 0 },
	{ "str r0, [sp, #-68]", "44000de5", 4, USER, 0 },
	{ "strd r0, r1, [sp, #-72]!", "f8046de1", 4, REFUSED, 0 },
	{ "str r0, [sp, r1]", "01008de7", 4, REFUSED, 0 },
	{ "ldrt r0, [r1]", "0000b1e4", 4, REFUSED, 0 },
	{ "ldrex r0, [r1]", "9f0f91e1", 4, REFUSED, 0 },
	{ "ldrex r0, [r1]; add r0, r0, #1", "9f0f91e1010080e2", 4, 0, 0 },
	{ "ldrex r0, [r1]; add r0, r0, #1; strex", "9f0f91e1010080e2902f81e1", 4, THEN_STORE | RISKY, 0 },
	{ "dmb ish", "5bf07ff5", 4, REFUSED, 0 },
	{ "cpsid i", "80000cf1", 4, REFUSED, 0 },
	{ "mrs r0, apsr", "00000fe1", 4, 0, 0 },
	{ "msr cpsr_c, r0", "00f021e1", 4, REFUSED, 0 },
	{ "mrc p15, 0, r0, c13, c0, 3", "700f1dee", 4, REFUSED, 0 },
	{ "sdiv r0, r1, r2", "11f210e7", 4, REFUSED, 0 },
	{ "ubfx r0, r1, #3, #4", "d101e3e7", 4, 0, 0 },
	{ "movs pc, lr", "0ef0b0e1", 4, REFUSED, 0 },
	{ "udf #18", "f201f0e7", 4, REFUSED, 0 },
	{ "pld [r0]", "00f0d0f5", 4, 0, 0 },
	{ "bne .-16", "faffff1a", 4, BRANCH, -16 },
	{ "bl .+16", "020000eb", 4, 0, 0 },
};

static const struct row thumb_rows[] = {
	{ "nop", "00bf", 2, INERT, 0 },
	{ "nop.w", "aff30080", 4, INERT, 0 },
	{ "push {r4, lr}", "10b5", 2, EMULATED, 0 },
	{ "pop {r4, pc}", "10bd", 2, EMULATED, 0 },
	{ "ldrex r0, [r1]; adds r0, #1; strex", "51e8000f013041e80002", 2, THEN_STORE | RISKY, 0 },
	{ "pop {pc}", "00bd", 2, RISKY, 0 },
	{ "push.w {r4, r8, lr}", "2de91041", 4, 0, 0 },
	{ "adds r0, #1", "0130", 2, USER | REFUSED, 0 },
	{ "cpsid i", "72b6", 2, REFUSED, 0 },
	{ "udf #2", "02de", 2, REFUSED, 0 },
	{ "ldrd r0, r1, [r2]", "d2e90001", 4, 0, 0 },
	{ "strd r0, r1, [sp, #-64]!", "6de91001", 4, 0, 0 },
	{ "strd r0, r1, [sp, #-68]!", "6de91101", 4, REFUSED, 0 },
	{ "str r0, [sp, #-68]", "4df8440c", 4, REFUSED, 0 },
	{ "add.w r0, sp, #8", "0df10800", 4, 0, 0 },
	{ "mov.w r0, sp", "4fea0d00", 4, REFUSED, 0 },
	{ "tbb [pc, r0]", "dfe800f0", 4, 0, 0 },
	{ "ldrex r0, [r1]", "51e8000f", 4, REFUSED, 0 },
	{ "strt r0, [r1]", "41f8000e", 4, REFUSED, 0 },
	{ "udiv r0, r1, r2", "b1fbf2f0", 4, REFUSED, 0 },
	{ "umull r0, r1, r2, r3", "a2fb0301", 4, 0, 0 },
	{ "dmb ish", "bff35b8f", 4, REFUSED, 0 },
	{ "vmov r0, s0", "10ee100a", 4, REFUSED, 0 },
	{ "cbz r0, #96", "80b3", 2, BRANCH, 100 },
	{ "beq #-104", "ccd0", 2, BRANCH, -100 },
	{ "b #-1004", "0ae6", 2, BRANCH, -1000 },
	{ "bne.w #-400004", "5ef4be8a", 4, BRANCH, -400000 },
	{ "b.w #5999996", "b8f1beb6", 4, BRANCH, 6000000 },
};

static const struct row arm64_rows[] = {
	{ "nop", "1f2003d5", 4, INERT, 0 },
	{ "bti c", "5f2403d5", 4, INERT, 0 },
	{ "paciasp", "3f2303d5", 4, INERT, 0 },
	{ "autiasp", "bf2303d5", 4, REFUSED, 0 },
	{ "retaa", "ff0b5fd6", 4, REFUSED, 0 },
	{ "blraa x0, x1", "01083fd7", 4, REFUSED, 0 },
	{ "ret", "c0035fd6", 4, 0, 0 },
	{ "wfi", "7f2003d5", 4, REFUSED, 0 },
	{ "dmb ish", "bf3b03d5", 4, 0, 0 },
	{ "brk #0x800", "000021d4", 4, REFUSED, 0 },
	{ "eret", "e0039fd6", 4, REFUSED, 0 },
	{ "mrs x0, daif", "20423bd5", 4, REFUSED, 0 },
	{ "mrs x0, sp_el0", "004138d5", 4, 0, 0 },
	{ "msr daifset, #3", "df4303d5", 4, REFUSED, 0 },
	{ "msr tpidr_el0, x0", "40d01bd5", 4, REFUSED, 0 },
	{ "ldxr x0, [x1]", "207c5fc8", 4, REFUSED | REPLACEABLE, 0 },
	{ "ldar x0, [x1]", "20fcdfc8", 4, 0, 0 },
	{ "ldar x0, [x1]; add x0, x0, #1", "20fcdfc800040091", 4, OLD_KERNEL | REFUSED | REPLACEABLE, 0 },
	{ "ldar x0, [x1]; add x0, x0, #1", "20fcdfc800040091", 4, 0, 0 },
	{ "ldxr x0, [x1]; add x0, x0, #1", "207c5fc800040091", 4, REFUSED | REPLACEABLE, 0 },
	{ "ldar x0, [x1]; add x0, x0, #1", "20fcdfc800040091", 4, USER, 0 },
	{ "ldxr x0, [x1]; add x0, x0, #1; stxr", "207c5fc800040091207c02c8", 4, USER | THEN_STORE | REFUSED, 0 },
	{ "ldxr x0, [x1]; stxr w2, x0, [x1]; add x0, x0, #1", "207c5fc8207c02c800040091", 4, 0, 0 },
	{ "ldr x0, .+8", "40000058", 4, 0, 0 },
	{ "ldr x0, .+8", "40000058", 4, USER | REFUSED, 0 },
	{ "b .-4096", "00fcff17", 4, BRANCH, -4096 },
	{ "b.ne .+64", "01020054", 4, BRANCH, 64 },
	{ "cbz x0, .-64", "00feffb4", 4, BRANCH, -64 },
	{ "tbnz x0, #40, .-8", "c0ff47b7", 4, BRANCH, -8 },
};

static const struct row ppc64le_rows[] = {
	{ "ld r30, 160(r1)", "a000c1eb", 4, USER | REFUSED, 0 },
	{ "ld r3, 160(r1)", "a00061e8", 4, USER, 0 },
	{ "std r30, 160(r1)", "a000c1fb", 4, USER, 0 },
	{ "mr r31, r3", "781b7f7c", 4, USER | REFUSED, 0 },
	{ "mr r3, r31", "78fbe37f", 4, USER, 0 },
	{ "li r14, 1", "0100c039", 4, USER | REFUSED, 0 },
	{ "li r13, 1", "0100a039", 4, USER, 0 },
	{ "lwz r29, 4(r3)", "0400a383", 4, USER | REFUSED, 0 },
	{ "stw r29, 4(r30)", "0400be93", 4, USER, 0 },
	{ "stwu r3, 4(r30)", "04007e94", 4, USER | REFUSED, 0 },
	{ "stdu r3, 8(r30)", "09007ef8", 4, USER | REFUSED, 0 },
	{ "ldx r30, r3, r4", "2a20c37f", 4, USER | REFUSED, 0 },
	{ "stdx r30, r29, r4", "2a21dd7f", 4, USER, 0 },
	{ "add r30, r3, r4", "1422c37f", 4, USER | REFUSED, 0 },
	{ "add r3, r30, r4", "14227e7c", 4, USER, 0 },
	{ "extsw r30, r3", "b4077e7c", 4, USER | REFUSED, 0 },
	{ "extsw r3, r30", "b407c37f", 4, USER, 0 },
	{ "sldi r30, r3, 2", "64177e78", 4, USER | REFUSED, 0 },
	{ "rlwinm r30, r3, 2, 0, 29", "3a107e54", 4, USER | REFUSED, 0 },
	{ "ori r30, r3, 1", "01007e60", 4, USER | REFUSED, 0 },
	{ "andi. r30, r3, 1", "01007e70", 4, USER | REFUSED, 0 },
	{ "mflr r30", "a602c87f", 4, USER | REFUSED, 0 },
	{ "mtlr r30", "a603c87f", 4, USER, 0 },
	{ "cmpd cr7, r30, r31", "00f8be7f", 4, USER, 0 },
	{ "cmpdi cr7, r30, 0", "0000be2f", 4, USER, 0 },
	{ "isel r30, r3, r4, 2", "9e20c37f", 4, USER | REFUSED, 0 },
	{ "lfd f30, 8(r31)", "0800dfcb", 4, USER, 0 },
	{ "ld r30, 160(r1)", "a000c1eb", 4, 0, 0 },
	{ "nop", "00000060", 4, INERT, 0 },
	{ "mflr 0", "a602087c", 4, 0, 0 },
	{ "twi 31, 0, 0", "0000e00f", 4, REFUSED, 0 },
	{ "td 4, 3, 4", "8820837c", 4, REFUSED, 0 },
	{ "sc", "02000044", 4, REFUSED, 0 },
	{ "rfid", "2400004c", 4, REFUSED, 0 },
	{ "mtmsrd 3, 1", "6401617c", 4, REFUSED, 0 },
	{ "mfmsr 3", "a600607c", 4, 0, 0 },
	{ "paddi 3, 4, 100000, 0", "01000006a0866438", 8, 0, 0 },
	{ "ldarx 3, 0, 4; addi 3, 3, 1; stdcx.", "a820607c01006338ad21607c", 4, THEN_STORE | RISKY, 0 },
	{ "ldarx 3, 0, 4; stdcx.", "a820607cad21607c", 4, THEN_STORE | RISKY, 0 },
	{ "ldarx 3, 0, 4; stdcx. 3, 0, 4", "a820607cad21607c", 4, RISKY, 0 },
	{ "ldarx 3, 0, 4; stdcx. 3, 0, 4; addi 3, 3, 1", "a820607cad21607c01006338", 4, 0, 0 },
	{ "b .-400", "70feff4b", 4, BRANCH, -400 },
	{ "bne .+40", "28008240", 4, BRANCH, 40 },
	{ "bl .+40", "29000048", 4, 0, 0 },
};

static const struct row ppc32_rows[] = {
	{ "lwz r28, 28(r1)", "8381001c", 4, USER | REFUSED, 0 },
	{ "lmw r28, 16(r1)", "bb810010", 4, USER | REFUSED, 0 },
	{ "lwz r28, 28(r1)", "8381001c", 4, 0, 0 },
	{ "nop", "60000000", 4, INERT, 0 },
	{ "mtmsr 3", "7c600124", 4, REFUSED, 0 },
	{ "bdnz .-8", "4200fff8", 4, BRANCH, -8 },
};

static const struct row s390x_rows[] = {
	{ "brcl 0, .", "c00400000000", 6, INERT, 0 },
	{ "bcr 0, %r7", "0707", 2, INERT, 0 },
	{ "lr %r1, %r2", "1812", 2, 0, 0 },
	{ "lgr %r1, %r2", "b9040012", 4, 0, 0 },
	{ "stmg %r6, %r15, 48(%r15)", "eb6ff0300024", 6, 0, 0 },
	{ "ex %r1, 0(%r2)", "44102000", 4, REFUSED, 0 },
	{ "exrl %r1, .+8", "c61000000004", 6, REFUSED, 0 },
	{ "diag %r1, %r2, 0x44", "83120044", 4, REFUSED, 0 },
	{ "stosm 0(%r1), 3", "ad031000", 4, REFUSED, 0 },
	{ "epsw %r1, %r2", "b98d0012", 4, REFUSED, 0 },
	{ "tbegin 0, 0", "e56000000000", 6, REFUSED, 0 },
	{ "jne .-20", "a774fff6", 4, BRANCH, -20 },
	{ "jg .+100000", "c0f40000c350", 6, BRANCH, 100000 },
	{ "brctg %r1, .-6", "a717fffd", 4, BRANCH, -6 },
	{ "cgije %r1, 0, .+30", "ec18000f007c", 6, BRANCH, 30 },
	{ "brasl %r14, .+30", "c0e50000000f", 6, 0, 0 },
};

static const struct row mips_rows[] = {
	{ "nop", "00000000", 4, INERT, 0 },
	{ "addiu $sp, $sp, -32", "27bdffe0", 4, 0, 0 },
	{ "ll $2, 0($4)", "c0820000", 4, REFUSED, 0 },
	{ "sc $2, 0($4)", "e0820000", 4, REFUSED, 0 },
	{ "ll $2, 0($4); addiu $2, $2, 1; sc", "c082000024420001e0820000", 4, THEN_STORE | RISKY, 0 },
	{ "jr $ra; move $2, $4", "03e0000800801025", 4, REFUSED, 0 },
	{ "jal 0x1000; move $2, $4", "0c00040000801025", 4, REFUSED, 0 },
	{ "bgezal $4, 16; move $2, $4", "0491000400801025", 4, REFUSED, 0 },
	{ "mtc1 $2, $f0; move $2, $4", "4482000000801025", 4, REFUSED, 0 },
	{ "mtc1 $2, $f0; move $2, $4", "4482000000801025", 4, USER, 0 },
	{ "addi $2, $2, 1", "20420001", 4, 0, 0 },
	{ "teq $2, $0", "00400034", 4, 0, 0 },
	{ "teq $2, $0", "00400034", 4, USER | REFUSED, 0 },
	{ "bne $4, $5, -16", "1485fffc", 4, BRANCH, -12 },
	{ "bnel $4, $5, -16", "5485fffc", 4, BRANCH | RISKY, -12 },
};

static const struct row mips64el_rows[] = {
	{ "lld $2, 0($4)", "000082d0", 4, REFUSED, 0 },
	{ "beqz $4, 16; move $2, $4", "0400801025108000", 4, REFUSED, 0 },
};

static const struct row riscv64_rows[] = {
	{ "c.nop", "0100", 2, INERT, 0 },
	{ "auipc t0, 0", "97020000", 4, 0, 0 },
	{ "csrr a0, sstatus", "73250010", 4, REFUSED, 0 },
	{ "fence rw, rw", "0f003003", 4, REFUSED, 0 },
	{ "c.ebreak", "0290", 2, REFUSED, 0 },
	{ "c.addiw a0, 1", "0525", 2, 0, 0 },
	{ "c.addiw a0, 1", "0525", 2, OLD_KERNEL | REFUSED, 0 },
	{ "c.addiw a0, 1", "0525", 2, USER | RISKY, 0 },
	{ "c.jr ra", "8280", 2, 0, 0 },
	{ "c.jr ra", "8280", 2, OLD_KERNEL | REFUSED, 0 },
	{ "lr.w a0, (a1); sc.w", "2fa505102fa6a518", 4, THEN_STORE | RISKY, 0 },
	{ "lr.w a0, (a1); c.addi a0, 1; sc.w", "2fa5051005052fa6a518", 2, THEN_STORE | RISKY, 0 },
	{ "lr.w a0, (a1); sc.w a2, a0, (a1); c.addi a0, 1", "2fa505102fa6a5180505", 2, 0, 0 },
	{ "c.mv a0, a1", "2e85", 2, OLD_KERNEL, 0 },
	{ "c.j .-1366", "6db4", 2, BRANCH, -1366 },
	{ "c.beqz a0, .+170", "4dc5", 2, BRANCH, 170 },
	{ "c.bnez a0, .-86", "4df5", 2, OLD_KERNEL | REFUSED | BRANCH, -86 },
	{ "blt a0, a1, .-2730", "634bb5d4", 4, BRANCH, -2730 },
	{ "j .+699050", "6fa0ba2a", 4, BRANCH, 699050 },
	{ "jal ra, .+699050", "efa0ba2a", 4, 0, 0 },
};

static const struct row riscv32_rows[] = {
	{ "c.jal .+16", "0128", 2, REFUSED, 0 },
};

static const struct row loongarch64_rows[] = {
	{ "nop", "00004003", 4, INERT, 0 },
	{ "ld.d $a0, $a1, 0", "a400c028", 4, 0, 0 },
	{ "amswap.w $a0, $a1, $a2", "c4146038", 4, REFUSED, 0 },
	{ "ammin_db.du $a0, $a1, $a2", "c4947138", 4, REFUSED, 0 },
	{ "dbar 0", "00007238", 4, 0, 0 },
	{ "ll.w $a0, $a1, 0", "a4000020", 4, REFUSED, 0 },
	{ "sc.q $a0, $a1, $a2", "c4145738", 4, REFUSED, 0 },
	{ "screl.d $a0, $a1", "a48c5738", 4, REFUSED, 0 },
	{ "ll.d $a0, $a1, 0; addi.d $a0, $a0, 1; sc.d", "a40000228404c002a4000023", 4, THEN_STORE | RISKY, 0 },
	{ "bcnez $fcc0, 16", "00110048", 4, REFUSED | BRANCH, 16 },
	{ "beqz $a0, -400000", "9e80e541", 4, BRANCH, -400000 },
	{ "b -8000000", "e103ee51", 4, BRANCH, -8000000 },
	{ "bltu $a0, $a1, -8", "85f8ff6b", 4, BRANCH, -8 },
};

static const struct row sparc64_rows[] = {
	{ "nop", "01000000", 4, INERT, 0 },
	{ "ta 5", "91d02005", 4, 0, 0 },
	{ "bne .-16", "12bffffc", 4, BRANCH, -16 },
	{ "bne %xcc, .+32", "12680008", 4, BRANCH, 32 },
	{ "brz %o0, .-70000", "02ea3ba4", 4, BRANCH, -70000 },
};

static const struct group groups[] = {
	{ "x86_64", false, x86_64_rows, XR_COUNT(x86_64_rows) },
	{ "i386", false, i386_rows, XR_COUNT(i386_rows) },
	{ "arm", false, arm_rows, XR_COUNT(arm_rows) },
	{ "arm", true, thumb_rows, XR_COUNT(thumb_rows) },
	{ "arm64be", false, arm64_rows, XR_COUNT(arm64_rows) },
	{ "ppc64le", false, ppc64le_rows, XR_COUNT(ppc64le_rows) },
	{ "ppc32", false, ppc32_rows, XR_COUNT(ppc32_rows) },
	{ "s390x", false, s390x_rows, XR_COUNT(s390x_rows) },
	{ "mips", false, mips_rows, XR_COUNT(mips_rows) },
	{ "mips64el", false, mips64el_rows, XR_COUNT(mips64el_rows) },
	{ "riscv64", false, riscv64_rows, XR_COUNT(riscv64_rows) },
	{ "riscv32", false, riscv32_rows, XR_COUNT(riscv32_rows) },
	{ "loongarch64", false, loongarch64_rows, XR_COUNT(loongarch64_rows) },
	{ "sparc64", false, sparc64_rows, XR_COUNT(sparc64_rows) },
};

static void check_row(const struct group *group, const struct row *row)
{
	XR_SCRATCH(arena);
	struct xr_arch arch = arch_named(group->arch);
	const char *name = xr_format(arena, "%s: %s (flags %#x)", group->arch, row->text, row->flags);
	struct xr_function_code code = {
		.bytes = from_hex(arena, row->hex),
		.big_endian = arch.big_endian,
		.thumb = group->thumb,
		.user = row->flags & USER,
		.older = row->flags & OLD_KERNEL ? arch.abi->kprobes.older_rules : 0,
	};
	size_t offset = code.bytes.size - row->length - (row->flags & THEN_STORE ? 4 : 0);
	struct xr_instruction got = arch.abi->decode(&code, offset);
	unsigned flags = (got.refusal ? REFUSED : 0) | (got.harm || got.caution ? RISKY : 0) |
			 (got.emulator ? EMULATED : 0) | (got.inert ? INERT : 0) |
			 (got.transfer == XR_JUMPS ? BRANCH : 0) | (got.is_replaceable ? REPLACEABLE : 0);

	assert_row_int(name, got.length, row->length);
	assert_row_int(name, flags, row->flags & ~(USER | OLD_KERNEL | THEN_STORE));
	assert_row_int(name, got.transfer == XR_JUMPS ? got.branch_offset : 0, row->branch_offset);

	code.bytes.size = offset + row->length - 1;
	assert_row_int(xr_format(arena, "%s, cut short", name), arch.abi->decode(&code, offset).length, 0);
}

static void test_rows(void **state)
{
	(void)state;
	for (size_t i = 0; i < XR_COUNT(groups); i++)
		for (size_t j = 0; j < groups[i].count; j++)
			check_row(&groups[i], &groups[i].rows[j]);
}

static void test_what_depends_on_the_previous_word_or_the_processor(void **state)
{
	static const struct {
		const char *name, *arch, *hex;
		uint32_t elf_flags;
		bool refused;
	} rows[] = {
		{ "the second word of paddi", "ppc64le", "01000006a0866438", 0, true },
		{ "nop; bc on release 6", "mips", "00000000c8000004", 0x90000000, true },
		{ "nop; lwc2, which has bc's opcode", "mips", "00000000c8000004", 0x70000000, false },
		{ "nop; blez on release 6", "mips", "0000000018800004", 0x90000000, false },
		{ "bbit0; nop on Octeon", "mips64", "c880000400000000", 0x808b0000, true },
		{ "lwc2; nop", "mips64", "c880000400000000", 0x80000000, false },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_arch arch = arch_named(rows[i].arch);
		struct xr_function_code code = { .bytes = from_hex(arena, rows[i].hex),
						 .big_endian = arch.big_endian,
						 .elf_flags = rows[i].elf_flags };

		assert_row_int(rows[i].name, arch.abi->decode(&code, 4).refusal != NULL, rows[i].refused);
	}
}

static void test_arm64_looks_back_128_bytes(void **state)
{
	const uint32_t ldar = 0xc8dffc20, nop = 0xd503201f;
	uint8_t bytes[136];
	struct xr_function_code code = { .older = XR_WIDE_EXCLUSIVE_SCAN, .bytes = { bytes, sizeof(bytes) } };
	const struct xr_abi *abi = arch_named("arm64").abi;

	(void)state;
	for (size_t at = 0; at < sizeof(bytes); at += 4)
		xr_store_uint(bytes + at, 4, false, at ? nop : ldar);
	assert_non_null(abi->decode(&code, 128).refusal);
	assert_null(abi->decode(&code, 132).refusal);
}

static void test_no_decoder_passes_the_end(void **state)
{
	unsigned seed = 1;

	(void)state;
	for (size_t i = 0; i < XR_COUNT(groups); i++) {
		struct xr_arch arch = arch_named(groups[i].arch);

		for (size_t round = 0; round < 2000; round++) {
			size_t size = 1 + round % 20;
			uint8_t *bytes = malloc(size); /* exactly, so that a sanitizer sees a read past it */
			struct xr_function_code code = { .bytes = { bytes, size },
							 .big_endian = arch.big_endian,
							 .thumb = groups[i].thumb,
							 .user = round % 3 == 0 };

			assert_non_null(bytes);
			for (size_t at = 0; at < size; at++)
				bytes[at] = (uint8_t)rand_r(&seed);
			for (size_t at = 0; at <= size + 1; at++)
				assert_in_range(arch.abi->decode(&code, at).length, 0, at < size ? size - at : 0);
			free(bytes);
		}
	}
}

static bool agrees_with_zydis(const uint8_t *bytes, size_t size, bool user)
{
	const struct xr_function_code code = { .bytes = { bytes, size }, .user = user };
	struct xr_instruction common = xr_x86_64_decode_common(code.bytes);

	if (!common.length)
		return false;
	struct xr_instruction any = xr_x86_64_decode_any(&code, 0);

	if (common.length != any.length || common.inert != any.inert || common.transfer != any.transfer ||
	    common.is_conditional != any.is_conditional || common.branch_bias != any.branch_bias ||
	    common.branch_offset != any.branch_offset || any.refusal || any.harm || any.caution || any.is_replaceable)
		fail_msg("%02x %02x %02x %02x %02x", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4]);
	assert_int_equal(xr_x86_64_decode_common((struct xr_bytes){ bytes, common.length }).length, common.length);
	assert_int_equal(xr_x86_64_decode_common((struct xr_bytes){ bytes, common.length - 1U }).length, 0);
	return true;
}

/* Every opcode and ModRM byte, with and without each REX bit, and with either kind of SIB base. */
static void test_x86_64_short_cut_agrees_with_zydis(void **state)
{
	static const uint8_t rexes[] = { 0, 0x40, 0x47, 0x48, 0x4f };
	size_t taken = 0;

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rexes); i++)
		for (unsigned bits = 0; bits < 1 << 18; bits++) {
			uint8_t bytes[16], *at = bytes;

			memset(bytes, 0x9b, sizeof(bytes));
			if (rexes[i])
				*at++ = rexes[i];
			if (bits >> 17)
				*at++ = 0x0f;
			*at++ = (uint8_t)bits;
			*at++ = (uint8_t)(bits >> 8);
			*at = bits >> 16 & 1 ? 0x25 : 0x24;
			taken += agrees_with_zydis(bytes, sizeof(bytes), bits >> 16 & 1);
		}
	assert_true(taken > 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rows),
		cmocka_unit_test(test_what_depends_on_the_previous_word_or_the_processor),
		cmocka_unit_test(test_arm64_looks_back_128_bytes),
		cmocka_unit_test(test_no_decoder_passes_the_end),
		cmocka_unit_test(test_x86_64_short_cut_agrees_with_zydis),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
