/* The bytes are llvm-mc's, for the text beside them. */
#include "code.h"

#include "arch/abi.h"

/* A size of 0 is for what is no store, or has an address that its operands alone do not give. */
static const struct {
	const char *arch, *text, *hex;
	unsigned base;
	int offset;
	unsigned size;
} stores[] = {
	{ "x86_64", "movl %eax,108(%r14)", "4189466c", 14, 108, 4 },
	{ "x86_64", "andl $-9,-4(%rbx)", "8363fcf7", 3, -4, 4 },
	{ "x86_64", "movups %xmm0,300(%rdi)", "0f11872c010000", 5, 300, 16 },
	{ "x86_64", "movb $1,(%rsp)", "c6042401", 7, 0, 1 },
	{ "x86_64", "movl 8(%rbx),%eax", "8b4308", 0, 0, 0 },
	{ "x86_64", "movl %eax,8(%rbx,%rcx)", "89440b08", 0, 0, 0 },
	{ "x86_64", "cmpl $1,8(%rbx)", "837b0801", 0, 0, 0 },
	{ "i386", "movw %ax,2(%ecx)", "66894102", 1, 2, 2 },
	{ "arm64", "str w1,[x2,#24]", "411800b9", 2, 24, 4 },
	{ "arm64", "strb w1,[x19,#7]", "611e0039", 19, 7, 1 },
	{ "arm64", "stur x1,[x3,#-8]", "61801ff8", 3, -8, 8 },
	{ "arm64", "str q0,[x4,#32]", "8008803d", 4, 32, 16 },
	{ "arm64", "stp x1,x2,[sp,#-32]", "e10b3ea9", 31, -32, 16 },
	{ "arm64", "stp w1,w2,[x0,#8]", "01080129", 0, 8, 8 },
	{ "arm64", "stp q0,q1,[x0,#64]", "000402ad", 0, 64, 32 },
	{ "arm64", "ldr w1,[x2,#24]", "411840b9", 0, 0, 0 },
	{ "arm64", "ldrsw x1,[x2,#24]", "411880b9", 0, 0, 0 },
	{ "arm64", "str x1,[x2,x3]", "416823f8", 0, 0, 0 },
	{ "arm", "str r1,[r4,#-12]", "0c1004e5", 4, -12, 4 },
	{ "arm", "strb r1,[r4,#300]", "2c11c4e5", 4, 300, 1 },
	{ "arm", "strh r1,[r5,#18]", "b211c5e1", 5, 18, 2 },
	{ "arm", "strd r2,r3,[r5,#16]", "f021c5e1", 5, 16, 8 },
	{ "arm", "ldr r1,[r4,#12]", "0c1094e5", 0, 0, 0 },
	{ "ppc64", "std 3,-16(31)", "f87ffff0", 31, -16, 8 },
	{ "ppc64", "sth 3,6(9)", "b0690006", 9, 6, 2 },
	{ "ppc64", "stdu 1,-32(1)", "f821ffe1", 1, -32, 8 },
	{ "s390x", "st %r1,12(%r2)", "5010200c", 2, 12, 4 },
	{ "s390x", "stg %r1,-8(%r11)", "e310bff8ff24", 11, -8, 8 },
	{ "s390x", "mvhi 4(%r2),1", "e54c20040001", 2, 4, 4 },
	{ "s390x", "oi 9(%r3),1", "96013009", 3, 9, 1 },
	{ "s390x", "xc 16(24,%r4),16(%r4)", "d71740104010", 4, 16, 24 },
	{ "s390x", "agsi 5000(%r5),1", "eb015388017a", 5, 5000, 8 },
	{ "s390x", "st %r1,12(%r3,%r2)", "5013200c", 0, 0, 0 },
	{ "s390x", "lr %r1,%r2", "1812", 0, 0, 0 },
	{ "mips64el", "sd $4,-8($16)", "f8ff04fe", 16, -8, 8 },
	{ "mips64el", "sb $4,3($5)", "0300a4a0", 5, 3, 1 },
	{ "mips64el", "lw $4,4($5)", "0400a48c", 0, 0, 0 },
	{ "riscv64", "sh a1,-6(s2)", "231db9fe", 18, -6, 2 },
	{ "riscv64", "c.sw a1,68(a0)", "6cc1", 10, 68, 4 },
	{ "riscv64", "c.sd a1,200(s1)", "ece4", 9, 200, 8 },
	{ "riscv64", "c.swsp a1,132(sp)", "2ec3", 2, 132, 4 },
	{ "riscv64", "c.sdsp a1,264(sp)", "2ee6", 2, 264, 8 },
	{ "riscv64", "c.ld a1,8(a0)", "0c65", 0, 0, 0 },
	{ "loongarch64", "st.h $a1,$a0,-6", "85e87f29", 4, -6, 2 },
	{ "loongarch64", "stptr.d $a1,$s0,4096", "e5021027", 23, 4096, 8 },
	{ "loongarch64", "ld.w $a1,$a0,4", "85108028", 0, 0, 0 },
	{ "arm64", "str x1,[x2],#8", "418400f8", 2, 0, 8 },
	{ "arm64", "stp x29,x30,[sp,#-48]!", "fd7bbda9", 31, -48, 16 },
	{ "arm64", "stlr w1,[x5]", "a1fc9f88", 5, 0, 4 },
	{ "arm", "str r1,[r4],#4", "041084e4", 4, 0, 4 },
	{ "arm", "stmib r3,{r0,r1}", "030083e9", 3, 4, 8 },
	{ "arm", "stmdb r3!,{r0,r1,r2}", "070023e9", 3, -12, 12 },
	{ "arm", "ldrd r2,r3,[r5,#16]", "d021c5e1", 0, 0, 0 },
	{ "thumb", "str r1,[r4,#12]", "e160", 4, 12, 4 },
	{ "thumb", "strb r1,[r4,#7]", "e171", 4, 7, 1 },
	{ "thumb", "strh r1,[r5,#18]", "6982", 5, 18, 2 },
	{ "thumb", "str r1,[sp,#40]", "0a91", 13, 40, 4 },
	{ "thumb", "str.w r8,[r9,#1000]", "c9f8e883", 9, 1000, 4 },
	{ "thumb", "strb r1,[r4,#-3]", "04f8031c", 4, -3, 1 },
	{ "thumb", "strh r1,[r4],#2", "24f8021b", 4, 0, 2 },
	{ "thumb", "strd r2,r3,[r5,#-16]", "45e90423", 5, -16, 8 },
	{ "thumb", "stm r3!,{r0,r1}", "03c3", 3, 0, 8 },
	{ "thumb", "str r1,[r4,r2]", "a150", 0, 0, 0 },
	{ "thumb", "ldr r1,[r4,#12]", "e168", 0, 0, 0 },
	{ "thumb", "ldr.w r8,[r9,#1000]", "d9f8e883", 0, 0, 0 },
	{ "ppc64", "stfd 1,24(9)", "d8290018", 9, 24, 8 },
	{ "ppc64", "stdx 3,4,5", "7c64292a", 0, 0, 0 },
	{ "sparc64", "st %g1,[%i0+12]", "c226200c", 24, 12, 4 },
	{ "sparc64", "stx %g1,[%fp-8]", "c277bff8", 30, -8, 8 },
	{ "sparc64", "stb %g1,[%o1]", "c22a4000", 9, 0, 1 },
	{ "sparc64", "sth %g1,[%l2+6]", "c234a006", 18, 6, 2 },
	{ "sparc64", "ldx [%fp-8],%g1", "c25fbff8", 0, 0, 0 },
	{ "sparc64", "st %g1,[%i0+%g2]", "c2260002", 0, 0, 0 },
	{ "arm", "vstr d7,[r0,#48]", "0c7b80ed", 0, 48, 8 },
	{ "arm", "vstr s15,[r3,#-8]", "027a43ed", 3, -8, 4 },
	{ "arm", "vstmia r2,{d0,d1}", "040b82ec", 2, 0, 16 },
	{ "arm", "vst1.32 {d16,d17},[r1]", "8f0a41f4", 1, 0, 16 },
	{ "arm", "vldr d7,[r0,#48]", "0c7b90ed", 0, 0, 0 },
	{ "arm", "vmov r0,r1,d7", "170b51ec", 0, 0, 0 },
	{ "thumb", "vstr d7,[r0,#48]", "80ed0c7b", 0, 48, 8 },
	{ "thumb", "vstr s15,[r3,#-8]", "43ed027a", 3, -8, 4 },
	{ "thumb", "vstmia r2,{d0,d1}", "82ec040b", 2, 0, 16 },
	{ "thumb", "vst1.32 {d16,d17},[r1]", "41f98f0a", 1, 0, 16 },
	{ "thumb", "vldr d7,[r0,#48]", "90ed0c7b", 0, 0, 0 },
	{ "thumb", "vmov r0,r1,d7", "51ec170b", 0, 0, 0 },
	{ "ppc64", "stxv 33,32(9)", "f429002d", 9, 32, 16 },
	{ "s390x", "std %f0,48(%r2)", "60002030", 2, 48, 8 },
	{ "s390x", "stey %f0,-4(%r3)", "ed003ffcff66", 3, -4, 4 },
	{ "s390x", "vst %v17,16(%r4)", "e7104010080e", 4, 16, 16 },
	{ "s390x", "ld %f0,48(%r2)", "68002030", 0, 0, 0 },
	{ "mips64el", "sdc1 $f12,48($4)", "30008cf4", 4, 48, 8 },
	{ "mips64el", "swc1 $f0,4($5)", "0400a0e4", 5, 4, 4 },
	{ "riscv64", "c.fsd fa0,48(a0)", "08b9", 10, 48, 8 },
	{ "riscv64", "fsw fa5,64(a5)", "27a0f704", 15, 64, 4 },
	{ "loongarch64", "fst.d $fa0,$a0,48", "80c0c02b", 4, 48, 8 },
	{ "loongarch64", "fst.s $fa0,$a1,-4", "a0f07f2b", 5, -4, 4 },
	{ "loongarch64", "vst $vr0,$a0,16", "8040402c", 4, 16, 16 },
	{ "loongarch64", "xvst $xr0,$a0,32", "8080c02c", 4, 32, 32 },
	{ "sparc64", "std %f0,[%o0+48]", "c13a2030", 8, 48, 8 },
	{ "sparc64", "st %f1,[%o1+4]", "c3226004", 9, 4, 4 },
};

static void test_targets(void **state)
{
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(stores); i++) {
		bool thumb = xr_equal(stores[i].arch, "thumb");
		struct xr_arch arch = arch_named(thumb ? "arm" : stores[i].arch);
		const struct xr_function_code code = { .bytes = from_hex(arena, stores[i].hex),
						       .big_endian = arch.big_endian,
						       .thumb = thumb };
		struct xr_operations all = { 0 };
		const struct xr_operation *store = all.items;

		arch.abi->decode_operations(&code, 0, code.bytes.size, &all);
		bool is_store = all.count && store->kind == XR_STORES && store->sum.index == XR_NO_REGISTER;

		assert_row_int(stores[i].text, is_store ? store->size : 0, stores[i].size);
		if (!is_store)
			continue;
		assert_row_int(stores[i].text, store->sum.base, stores[i].base);
		assert_row_int(stores[i].text, store->sum.offset, stores[i].offset);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_targets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
