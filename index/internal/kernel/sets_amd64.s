//go:build !purego

#include "textflag.h"
#include "broadcast_amd64.h"

// A window of 64 moves up the haystack, and stops with its last 64 values.
// Within it the search has no branches, so that needles' cache misses overlap.
//
// func locateVector(haystack, needles, places []uint32)
TEXT ·locateVector(SB), NOSPLIT, $0-72
	MOVQ haystack_base+0(FP), SI
	MOVQ haystack_len+8(FP), R8
	MOVQ needles_base+24(FP), BX
	MOVQ needles_len+32(FP), CX
	MOVQ places_base+48(FP), DI
	LEAQ -256(SI)(R8*4), R8          // the last window
	MOVQ SI, DX                      // this window

needle:
	MOVL (BX), AX
	CMPL AX, 252(DX)
	JLS  compare

leap:
	LEAQ 4096(DX), R9
	CMPQ R9, R8
	JHI  step
	CMPL AX, -4(R9)
	JLS  step
	MOVQ R9, DX
	JMP  leap

step:
	CMPL AX, 252(DX)
	JLS  compare
	ADDQ $256, DX
	CMPQ DX, R8
	JCS  step
	MOVQ R8, DX

compare:
	LEAQ         128(DX), R9
	CMPL         AX, 124(DX)
	CMOVQLS      DX, R9
	LEAQ         64(R9), R10
	CMPL         AX, 60(R9)
	CMOVQLS      R9, R10
	VPBROADCASTD (BX), Y0
	VPCMPEQD     (R10), Y0, Y1
	VPCMPEQD     32(R10), Y0, Y0
	VMOVMSKPS    Y1, AX
	VMOVMSKPS    Y0, R9
	SUBQ         SI, R10
	SHRQ         $2, R10
	SHLL         $8, R9
	ORL          R9, AX
	TZCNTL       AX, R9
	LEAL         1(R10)(R9*1), R9
	CMOVLCS      AX, R9              // TZCNT carries on zero
	MOVL         R9, (DI)
	ADDQ         $4, BX
	ADDQ         $4, DI
	DECQ         CX
	JNZ          needle
	VZEROUPPER
	RET

// func rankVector(set *uint64, before *uint32, needles []uint32, places *uint32)
TEXT ·rankVector(SB), NOSPLIT, $0-48
	MOVQ set+0(FP), R8
	MOVQ before+8(FP), R9
	MOVQ needles_base+16(FP), SI
	MOVQ needles_len+24(FP), R10
	MOVQ places+40(FP), DI
	XORQ CX, CX

needle:
	MOVL    (SI)(CX*4), AX
	MOVL    AX, BX
	SHRL    $6, BX
	NOTL    AX
	SHLXQ   AX, (R8)(BX*8), AX
	POPCNTQ AX, DX
	ADDL    (R9)(BX*4), DX
	SARQ    $63, AX
	ANDL    AX, DX
	MOVL    DX, (DI)(CX*4)
	INCQ    CX
	CMPQ    CX, R10
	JLT     needle
	RET

#define EMIT(offset) \
	TZCNTQ AX, R12;         \
	BLSRQ  AX, AX;          \
	ADDL   R10, R12;        \
	MOVL   R12, offset(R13)

// It writes four members whether or not a word has so many: that is quicker than a wrong guess.
//
// func selectVector(out *uint32, set []uint64, among *uint64, first uint32, chosen uint64) int
TEXT ·selectVector(SB), NOSPLIT, $0-64
	MOVQ  out+0(FP), DI
	MOVQ  set_base+8(FP), SI
	MOVQ  among+32(FP), BX
	MOVL  first+40(FP), CX
	MOVQ  chosen+48(FP), R8
	MOVQ  CX, DX
	SHRQ  $6, DX                     // the word's number
	SHRXQ CX, (SI)(DX*8), R9
	SHLXQ CX, R9, R9                 // the word

word:
	PDEPQ   R9, R8, AX
	POPCNTQ R9, CX
	ANDQ    (BX)(DX*8), AX
	JZ      next
	MOVQ    DX, R10
	SHLL    $6, R10
	MOVQ    DI, R13
	POPCNTQ AX, R11
	LEAQ    (DI)(R11*4), DI

four:
	EMIT(0)
	EMIT(4)
	EMIT(8)
	EMIT(12)
	ADDQ  $16, R13
	TESTQ AX, AX
	JNZ   four

next:
	CMPQ  CX, $64
	JEQ   done
	SHRXQ CX, R8, R8
	INCQ  DX
	TESTQ R8, R8
	JZ    done
	CMPQ  DX, set_len+16(FP)
	JGE   done
	MOVQ  (SI)(DX*8), R9
	JMP   word

done:
	SUBQ out+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	RET

#define COMBINE(op) \
	XORQ    AX, AX;             \
four:                           \
	VMOVDQU (SI)(AX*8), Y0;     \
	op      (BX)(AX*8), Y0, Y0; \
	VMOVDQU Y0, (DI)(AX*8);     \
	ADDQ    $4, AX;             \
	CMPQ    AX, CX;             \
	JLT     four;               \
	VZEROUPPER

// func andVector(dst, a, b []uint64)
TEXT ·andVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), BX
	COMBINE(VPAND)
	RET

// func orVector(dst, a, b []uint64)
TEXT ·orVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), BX
	COMBINE(VPOR)
	RET

DATA nibbleBits<>+0(SB)/8, $0x0302020102010100
DATA nibbleBits<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleBits<>(SB), RODATA|NOPTR, $16

// func countBothVector(a, b []uint64) int
TEXT ·countBothVector(SB), NOSPLIT, $0-56
	MOVQ           a_base+0(FP), SI
	MOVQ           a_len+8(FP), CX
	MOVQ           b_base+24(FP), BX
	VBROADCASTI128 nibbleBits<>(SB), Y15
	MOVL           $0x0f0f0f0f, AX
	BROADCAST(AX, X14, Y14)
	VPXOR          Y13, Y13, Y13
	VPXOR          Y12, Y12, Y12     // four sums
	XORQ           AX, AX

four:
	VMOVDQU (SI)(AX*8), Y0
	VPAND   (BX)(AX*8), Y0, Y0
	VPSRLW  $4, Y0, Y1
	VPAND   Y14, Y0, Y0
	VPAND   Y14, Y1, Y1
	VPSHUFB Y0, Y15, Y0
	VPSHUFB Y1, Y15, Y1
	VPADDB  Y1, Y0, Y0
	VPSADBW Y13, Y0, Y0
	VPADDQ  Y0, Y12, Y12
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     four

	VEXTRACTI128 $1, Y12, X0
	VPADDQ       X12, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, AX
	MOVQ         AX, ret+48(FP)
	VZEROUPPER
	RET
