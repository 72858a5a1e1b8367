/* The bytes are llvm-mc's, for the text beside them. */
#include "code.h"

#include "flow/flow.h"

enum {
	THUMB = 1 << 0,
	SECOND = 1 << 1, /* judge the second of two words */
	CONDITIONAL = 1 << 2,
	DELAYED = 1 << 3,
	BASE = 0x1000,
};

static const struct {
	const char *arch, *text, *hex;
	enum xr_transfer transfer;
	int32_t branch_offset;
	unsigned flags;
} transfers[] = {
	{ "x86_64", "ret", "c3", XR_RETURNS, 0, 0 },
	{ "x86_64", "ret $8", "c20800", XR_RETURNS, 0, 0 },
	{ "x86_64", "rep ret", "f3c3", XR_RETURNS, 0, 0 },
	{ "x86_64", "call .+300", "e827010000", XR_CALLS, 300, 0 },
	{ "x86_64", "jmp .-20", "ebea", XR_JUMPS, -20, 0 },
	{ "x86_64", "jne .+400", "0f858a010000", XR_JUMPS, 400, CONDITIONAL },
	{ "x86_64", "loop .-2", "e2fc", XR_JUMPS, -2, CONDITIONAL },
	{ "x86_64", "xbegin .+64", "c7f83a000000", XR_JUMPS, 64, CONDITIONAL },
	{ "x86_64", "call *%rax", "ffd0", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "x86_64", "call *8(%rip)", "ff1508000000", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "x86_64", "notrack jmp *%rax", "3effe0", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "x86_64", "jmp *8(,%rax,8)", "ff24c508000000", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "x86_64", "syscall", "0f05", XR_CALLS_KERNEL, 0, 0 },
	{ "x86_64", "ud2", "0f0b", XR_TRAPS, 0, 0 },
	{ "x86_64", "int3", "cc", XR_TRAPS, 0, 0 },
	{ "x86_64", "lea 8(%rip),%rax", "488d0508000000", XR_FALLS_THROUGH, 0, 0 },
	{ "x86_64", "push $5", "6a05", XR_FALLS_THROUGH, 0, 0 },
	{ "i386", "ret $4", "c20400", XR_RETURNS, 0, 0 },
	{ "i386", "call .+300", "e827010000", XR_CALLS, 300, 0 },
	{ "i386", "jecxz .+9", "e307", XR_JUMPS, 9, CONDITIONAL },
	{ "i386", "int $0x80", "cd80", XR_CALLS_KERNEL, 0, 0 },
	{ "i386", "jmp *12(%ebx)", "ff630c", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "arm64", "ret", "c0035fd6", XR_RETURNS, 0, 0 },
	{ "arm64", "retaa", "ff0b5fd6", XR_RETURNS, 0, 0 },
	{ "arm64", "bl .-64", "f0ffff97", XR_CALLS, -64, 0 },
	{ "arm64", "b .+4096", "00040014", XR_JUMPS, 4096, 0 },
	{ "arm64", "b.ne .+8", "41000054", XR_JUMPS, 8, CONDITIONAL },
	{ "arm64", "cbz x0,.-8", "c0ffffb4", XR_JUMPS, -8, CONDITIONAL },
	{ "arm64", "tbnz w1,#3,.-16", "81ff1f37", XR_JUMPS, -16, CONDITIONAL },
	{ "arm64", "br x16", "00021fd6", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "arm64", "braa x1,x2", "22081fd7", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "arm64", "blr x8", "00013fd6", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "arm64", "svc #0", "010000d4", XR_CALLS_KERNEL, 0, 0 },
	{ "arm64", "brk #1000", "007d20d4", XR_TRAPS, 0, 0 },
	{ "arm64", "autiasp", "bf2303d5", XR_FALLS_THROUGH, 0, 0 },
	{ "arm", "bx lr", "1eff2fe1", XR_RETURNS, 0, 0 },
	{ "arm", "bxeq lr", "1eff2f01", XR_RETURNS, 0, CONDITIONAL },
	{ "arm", "mov pc,lr", "0ef0a0e1", XR_RETURNS, 0, 0 },
	{ "arm", "add pc,lr,#0", "00f08ee2", XR_RETURNS, 0, 0 },
	{ "arm", "pop {r4,pc}", "1080bde8", XR_RETURNS, 0, 0 },
	{ "arm", "popne {r4,pc}", "1080bd18", XR_RETURNS, 0, CONDITIONAL },
	{ "arm", "pop {pc}", "04f09de4", XR_RETURNS, 0, 0 },
	{ "arm", "ldmdb fp,{fp,sp,pc}", "00a81be9", XR_RETURNS, 0, 0 },
	{ "arm", "pop {r4,lr}", "1040bde8", XR_FALLS_THROUGH, 0, 0 },
	{ "arm", "bl .+64", "0e0000eb", XR_CALLS, 64, 0 },
	{ "arm", "blne .+64", "0e00001b", XR_CALLS, 64, CONDITIONAL },
	{ "arm", "b .-8", "fcffffea", XR_JUMPS, -8, 0 },
	{ "arm", "bgt .+16", "020000ca", XR_JUMPS, 16, CONDITIONAL },
	{ "arm", "bx r3", "13ff2fe1", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "arm", "blx r3", "33ff2fe1", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "arm", "mov lr,pc; bx r3", "0fe0a0e113ff2fe1", XR_CALLS_INDIRECTLY, 0, SECOND },
	{ "arm", "ldrls pc,[pc,r0,lsl #2]", "00f19f97", XR_JUMPS_INDIRECTLY, 0, CONDITIONAL },
	{ "arm", "add pc,pc,r0,lsl #2", "00f18fe0", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "arm", "svc #0", "000000ef", XR_CALLS_KERNEL, 0, 0 },
	{ "arm", "udf #0", "f000f0e7", XR_TRAPS, 0, 0 },
	{ "arm", "nop", "00f020e3", XR_FALLS_THROUGH, 0, 0 },
	{ "arm", "sdiv r0,r1,r2", "11f210e7", XR_FALLS_THROUGH, 0, 0 },
	{ "arm", "ldr r0,[pc,#8]", "08009fe5", XR_FALLS_THROUGH, 0, 0 },
	{ "arm", "bx lr", "7047", XR_RETURNS, 0, THUMB },
	{ "arm", "pop {r4,pc}", "10bd", XR_RETURNS, 0, THUMB },
	{ "arm", "pop.w {r4,r8,pc}", "bde81081", XR_RETURNS, 0, THUMB },
	{ "arm", "ldr pc,[sp],#4", "5df804fb", XR_RETURNS, 0, THUMB },
	{ "arm", "bl #4092", "00f0feff", XR_CALLS, 4096, THUMB },
	{ "arm", "b.w #4092", "00f0febf", XR_JUMPS, 4096, THUMB },
	{ "arm", "b #-12", "fae7", XR_JUMPS, -8, THUMB },
	{ "arm", "beq #4", "02d0", XR_JUMPS, 8, CONDITIONAL | THUMB },
	{ "arm", "bne.w #4092", "40f0fe87", XR_JUMPS, 4096, CONDITIONAL | THUMB },
	{ "arm", "cbz r0,#4", "10b1", XR_JUMPS, 8, CONDITIONAL | THUMB },
	{ "arm", "bx r3", "1847", XR_JUMPS_INDIRECTLY, 0, THUMB },
	{ "arm", "blx r3", "9847", XR_CALLS_INDIRECTLY, 0, THUMB },
	{ "arm", "tbb [pc,r0]", "dfe800f0", XR_JUMPS_INDIRECTLY, 0, THUMB },
	{ "arm", "svc #0", "00df", XR_CALLS_KERNEL, 0, THUMB },
	{ "arm", "udf #1", "01de", XR_TRAPS, 0, THUMB },
	{ "arm", "pop {r4}", "10bc", XR_FALLS_THROUGH, 0, THUMB },
	{ "ppc64le", "blr", "2000804e", XR_RETURNS, 0, 0 },
	{ "ppc64le", "beqlr", "2000824d", XR_RETURNS, 0, CONDITIONAL },
	{ "ppc64le", "bdnzlr", "2000004e", XR_RETURNS, 0, CONDITIONAL },
	{ "ppc64le", "bl .+64", "41000048", XR_CALLS, 64, 0 },
	{ "ppc64le", "b .-8", "f8ffff4b", XR_JUMPS, -8, 0 },
	{ "ppc64le", "bne .+16", "10008240", XR_JUMPS, 16, CONDITIONAL },
	{ "ppc64le", "bdnz .-16", "f0ff0042", XR_JUMPS, -16, CONDITIONAL },
	{ "ppc64le", "bctr", "2004804e", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "ppc64le", "bctrl", "2104804e", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "ppc64le", "blrl", "2100804e", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "ppc64le", "sc", "02000044", XR_CALLS_KERNEL, 0, 0 },
	{ "ppc64le", "trap", "0800e07f", XR_TRAPS, 0, 0 },
	{ "ppc64le", "tweqi 3,0", "0000830c", XR_FALLS_THROUGH, 0, 0 },
	{ "ppc64le", "mflr 0", "a602087c", XR_FALLS_THROUGH, 0, 0 },
	{ "ppc64le", "isync", "2c01004c", XR_FALLS_THROUGH, 0, 0 },
	{ "s390x", "br %r14", "07fe", XR_RETURNS, 0, 0 },
	{ "s390x", "ber %r14", "078e", XR_RETURNS, 0, CONDITIONAL },
	{ "s390x", "cibe %r2,0,0(%r14)", "ec28e00000fe", XR_RETURNS, 0, CONDITIONAL },
	{ "s390x", "brasl %r14,.+4096", "c0e500000800", XR_CALLS, 4096, 0 },
	{ "s390x", "bras %r13,.+16", "a7d50008", XR_CALLS, 16, 0 },
	{ "s390x", "jg .-4096", "c0f4fffff800", XR_JUMPS, -4096, 0 },
	{ "s390x", "j .+8", "a7f40004", XR_JUMPS, 8, 0 },
	{ "s390x", "jne .+8", "a7740004", XR_JUMPS, 8, CONDITIONAL },
	{ "s390x", "cgije %r2,0,.+20", "ec28000a007c", XR_JUMPS, 20, CONDITIONAL },
	{ "s390x", "brctg %r1,.-8", "a717fffc", XR_JUMPS, -8, CONDITIONAL },
	{ "s390x", "brcth %r1,.-8", "cc16fffffffc", XR_JUMPS, -8, CONDITIONAL },
	{ "s390x", "br %r1", "07f1", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "s390x", "b 0(%r1,%r5)", "47f15000", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "s390x", "bi 0(%r1)", "e3f010000047", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "s390x", "basr %r14,%r1", "0de1", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "s390x", "basr %r13,0", "0dd0", XR_FALLS_THROUGH, 0, 0 },
	{ "s390x", "bcr 14,0", "07e0", XR_FALLS_THROUGH, 0, 0 },
	{ "s390x", "svc 4", "0a04", XR_CALLS_KERNEL, 0, 0 },
	{ "s390x", "j .+2", "a7f40001", XR_TRAPS, 2, 0 },
	{ "s390x", "larl %r1,.+8", "c01000000004", XR_FALLS_THROUGH, 0, 0 },
	{ "mips", "jr $ra", "03e00008", XR_RETURNS, 0, DELAYED },
	{ "mips", "jr $t9", "03200008", XR_JUMPS_INDIRECTLY, 0, DELAYED },
	{ "mips", "jalr $t9", "0320f809", XR_CALLS_INDIRECTLY, 0, DELAYED },
	{ "mips", "bal 64", "04110010", XR_CALLS, 68, DELAYED },
	{ "mips", "b 64", "10000010", XR_JUMPS, 68, DELAYED },
	{ "mips", "bnez $2,-8", "1440fffe", XR_JUMPS, -4, CONDITIONAL | DELAYED },
	{ "mips", "beql $2,$3,8", "50430002", XR_JUMPS, 12, CONDITIONAL | DELAYED },
	{ "mips", "jal 4096", "0c000400", XR_CALLS, 4096, DELAYED },
	{ "mips", "j 4096", "08000400", XR_JUMPS, 4096, DELAYED },
	{ "mips", "syscall", "0000000c", XR_CALLS_KERNEL, 0, 0 },
	{ "mips", "break", "0000000d", XR_TRAPS, 0, 0 },
	{ "mips", "teq $2,$0", "00400034", XR_FALLS_THROUGH, 0, 0 },
	{ "riscv64", "ret", "8280", XR_RETURNS, 0, 0 },
	{ "riscv64", "ret", "67800000", XR_RETURNS, 0, 0 },
	{ "riscv64", "jal .+4096", "ef100000", XR_CALLS, 4096, 0 },
	{ "riscv64", "j .+8", "6f008000", XR_JUMPS, 8, 0 },
	{ "riscv64", "j .+8192", "6f200000", XR_JUMPS, 8192, 0 },
	{ "riscv64", "beqz a0,.-8", "e30c05fe", XR_JUMPS, -8, CONDITIONAL },
	{ "riscv64", "blt a0,a1,.+64", "6340b504", XR_JUMPS, 64, CONDITIONAL },
	{ "riscv64", "jr a5", "8287", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "riscv64", "jalr a5", "8297", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "riscv64", "auipc ra,2; jalr ra,-16(ra)", "97200000e78000ff", XR_CALLS, 8172, SECOND },
	{ "riscv64", "auipc t1,1; jalr zero,8(t1)", "1713000067008300", XR_JUMPS, 4100, SECOND },
	{ "riscv64", "ecall", "73000000", XR_CALLS_KERNEL, 0, 0 },
	{ "riscv64", "ebreak", "0290", XR_TRAPS, 0, 0 },
	{ "riscv64", "addiw a0,a0,1", "0525", XR_FALLS_THROUGH, 0, 0 },
	{ "loongarch64", "ret", "2000004c", XR_RETURNS, 0, 0 },
	{ "loongarch64", "bl 64", "00400054", XR_CALLS, 64, 0 },
	{ "loongarch64", "b -8", "fffbff53", XR_JUMPS, -8, 0 },
	{ "loongarch64", "beqz $a0,16", "80100040", XR_JUMPS, 16, CONDITIONAL },
	{ "loongarch64", "bltu $a0,$a1,-16", "85f0ff6b", XR_JUMPS, -16, CONDITIONAL },
	{ "loongarch64", "jr $t0", "8001004c", XR_JUMPS_INDIRECTLY, 0, 0 },
	{ "loongarch64", "jirl $ra,$t0,0", "8101004c", XR_CALLS_INDIRECTLY, 0, 0 },
	{ "loongarch64", "pcaddu18i $ra,1; jirl $ra,$ra,-8", "2100001e21f8ff4f", XR_CALLS, 262132, SECOND },
	{ "loongarch64", "syscall 0", "00002b00", XR_CALLS_KERNEL, 0, 0 },
	{ "loongarch64", "break 0", "00002a00", XR_TRAPS, 0, 0 },
	{ "sparc64", "ret", "81c7e008", XR_RETURNS, 0, DELAYED },
	{ "sparc64", "retl", "81c3e008", XR_RETURNS, 0, DELAYED },
	{ "sparc64", "call .+64", "40000010", XR_CALLS, 64, DELAYED },
	{ "sparc64", "ba .+16", "10800004", XR_JUMPS, 16, DELAYED },
	{ "sparc64", "ba,a .+16", "30800004", XR_JUMPS, 16, 0 },
	{ "sparc64", "bne,a .-8", "32bffffe", XR_JUMPS, -8, CONDITIONAL | DELAYED },
	{ "sparc64", "jmp %g1", "81c04000", XR_JUMPS_INDIRECTLY, 0, DELAYED },
	{ "sparc64", "call %g1", "9fc04000", XR_CALLS_INDIRECTLY, 0, DELAYED },
	{ "sparc64", "ta 0x6d", "91d0206d", XR_CALLS_KERNEL, 0, 0 },
	{ "sparc64", "ta 5", "91d02005", XR_TRAPS, 0, 0 },
};

static void test_transfers(void **state)
{
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(transfers); i++) {
		struct xr_arch arch = arch_named(transfers[i].arch);
		const char *name = xr_format(arena, "%s: %s", transfers[i].arch, transfers[i].text);
		unsigned flags = transfers[i].flags;
		struct xr_function_code code = { .bytes = from_hex(arena, transfers[i].hex),
						 .big_endian = arch.big_endian,
						 .thumb = flags & THUMB,
						 .user = true };
		struct xr_instruction got = arch.abi->decode(&code, flags & SECOND ? 4 : 0);

		assert_row_int(name, got.transfer, transfers[i].transfer);
		assert_row_int(name, got.branch_offset, transfers[i].branch_offset);
		assert_row_int(name, got.is_conditional, !!(flags & CONDITIONAL));
		assert_row_int(name, got.has_delay_slot, !!(flags & DELAYED));
	}
}

/* "0>2 2>4,8 ...": each instruction's offset and those of its successors, then what is amiss. */
static const char *edges_of(struct xr_arena *arena, const struct xr_flow *flow)
{
	struct xr_text text = { .arena = arena };

	XR_EACH (step, &flow->steps) {
		xr_text_format(&text, "%d%s", (int)(step->address - BASE), step->leaves ? "!" : "");
		XR_EACH (next, &step->next)
			xr_text_format(&text, "%c%d", next == step->next.items ? '>' : ',',
				       (int)((*next)->address - BASE));
		xr_text_add(&text, " ");
	}
	xr_text_format(&text, "%s%s%s", flow->has_undecoded ? "U" : "", flow->has_indirect_jump ? "I" : "",
		       flow->has_unreached ? "R" : "");
	return xr_text_string(&text);
}

static void test_edges(void **state)
{
	static const struct {
		const char *arch, *text, *hex;
		uint32_t size;
		const char *other; /* a symbol that follows the function */
		const char *edges;
	} rows[] = {
		{ "x86_64", "1: dec %edi; jne 1b; ret; nop", "ffcf75fcc390", 6, "g", "0>2 2>4,0 4 5 " },
		{ "x86_64", "je g; ret", "7401c3c3", 3, "g", "0!>2 2 " },
		{ "x86_64", "je f.cold; 1: ret; f.cold: jmp 1b", "7401c3ebfd", 3, "f.cold", "0>2,3 2 3>2 " },
		{ "x86_64", "jmp __x86_return_thunk", "eb00c3", 2, "__x86_return_thunk", "0 " },
		{ "x86_64", "jmp *%rax; ret", "ffe0c3c3", 3, "g", "0 2 IR" },
		{ "x86_64", "je .+3; lock incl (%rdi); ret", "7401f0ff07c3c3", 6, "g", "0>2 2>5 5 U" },
		{ "mips", "1: bnez $2,1b; nop; jr $ra; nop", "1440ffff0000000003e000080000000000000000", 16, "g",
		  "0>4 4>8,0 8>12 12 " },
		{ "arm", "it eq; bxeq lr; bx lr", "08bf704770477047", 6, "g", "0>2 2>4 4 " },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_object object = { .arena = arena, .kind = XR_OBJECT_USER, .arch = arch_named(rows[i].arch) };
		xr_symbol_list symbols = { 0 };

		XR_PUSH(arena, &object.regions, { BASE, from_hex(arena, rows[i].hex) });
		XR_PUSH(arena, &symbols,
			{ .name = "f",
			  .address = BASE,
			  .size = rows[i].size,
			  .thumb = object.arch.abi->find_data != NULL });
		XR_PUSH(arena, &symbols, { .name = rows[i].other, .address = BASE + rows[i].size, .size = 2 });
		object.symtab = xr_symtab_new(arena, symbols, 1);
		struct xr_flow flow = xr_flow_of(arena, &object, xr_symtab_find(object.symtab, "f"));

		assert_row_string(rows[i].text, edges_of(arena, &flow), rows[i].edges);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_transfers),
		cmocka_unit_test(test_edges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
