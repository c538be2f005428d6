//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define BYTES(value, x, y) MOVL $value, AX; VMOVD AX, x; VPBROADCASTB x, y

// Adding moves each range to the bottom of the signed bytes, where one comparison tests it.
#define CLASSIFY(offset, inWord, foreign) \
	VMOVDQU   offset(SI)(DX*1), Y0; \
	VPMOVMSKB Y0, foreign;          \
	VPOR      Y15, Y0, Y1;          \
	VPADDB    Y14, Y1, Y1;          \
	VPCMPGTB  Y1, Y13, Y1;          \
	VPADDB    Y12, Y0, Y0;          \
	VPCMPGTB  Y0, Y11, Y0;          \
	VPOR      Y1, Y0, Y0;           \
	VPMOVMSKB Y0, inWord

#define EDGE(offset) \
	TZCNTQ AX, R12; \
	BLSRQ  AX, AX;  \
	ADDL   DX, R12; \
	MOVL   R12, offset(R13)

// It writes edges eight at a time, whether or not there are so many.
//
// func edgesVector(text []byte, from int, edges []uint32) (found, next int)
TEXT ·edgesVector(SB), NOSPLIT, $0-72
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), R8
	MOVQ from+24(FP), DX
	MOVQ edges_base+32(FP), DI
	MOVQ edges_len+40(FP), R9
	SUBQ $64, R8
	SUBQ $64, R9
	XORQ CX, CX                  // how many are found
	BYTES(0x20, X15, Y15)
	BYTES(0x1f, X14, Y14)        // 0x80 - 'a'
	BYTES(0x9a, X13, Y13)        // 0x80 + 26
	BYTES(0x50, X12, Y12)        // 0x80 - '0'
	BYTES(0x8a, X11, Y11)        // 0x80 + 10

chunk:
	CLASSIFY(0, AX, BX)
	CLASSIFY(32, R10, R11)
	SHLQ    $32, R10
	SHLQ    $32, R11
	ORQ     R10, AX
	ORQ     R11, BX
	MOVQ    CX, R10
	ANDQ    $1, R10
	LEAQ    (R10)(AX*2), R10
	XORQ    R10, AX
	TZCNTQ  BX, BX               // how many bytes are plain
	BZHIQ   BX, AX, AX
	LEAQ    (DI)(CX*4), R13
	POPCNTQ AX, R10
	ADDQ    R10, CX

eight:
	EDGE(0)
	EDGE(4)
	EDGE(8)
	EDGE(12)
	EDGE(16)
	EDGE(20)
	EDGE(24)
	EDGE(28)
	ADDQ  $32, R13
	TESTQ AX, AX
	JNZ   eight

	CMPQ BX, $64
	JNE  foreign
	ADDQ $64, DX
	CMPQ DX, R8
	JGT  done
	CMPQ CX, R9
	JLE  chunk
	JMP  done

foreign:
	ADDQ BX, DX

done:
	MOVQ CX, found+56(FP)
	MOVQ DX, next+64(FP)
	VZEROUPPER
	RET

// func glanceVector(recent *Recent, text *byte, spans []Span, numbers *uint32) uint64
TEXT ·glanceVector(SB), NOSPLIT, $0-56
	MOVQ recent+0(FP), R8
	MOVQ text+8(FP), SI
	MOVQ spans_base+16(FP), R9
	MOVQ numbers+40(FP), R10
	XORQ DI, DI
	LEAQ ·spellingMasks(SB), R11
	MOVQ $const_tailFactor, R12
	MOVQ $const_wordFactor, R13
	MOVL $15, R14
	MOVQ spans_len+24(FP), CX
	DECQ CX

word:
	MOVL    (R9)(CX*8), BX
	MOVL    4(R9)(CX*8), DX
	SUBL    BX, DX
	CMPL    DX, R14
	CMOVLHI R14, DX
	SHLL    $4, DX
	MOVQ    (SI)(BX*1), AX
	MOVL    8(SI)(BX*1), BX
	ANDQ    (R11)(DX*1), AX      // the head
	ANDL    8(R11)(DX*1), BX     // the tail
	MOVQ    BX, DX
	IMULQ   R12, DX
	XORQ    AX, DX
	IMULQ   R13, DX
	SHRQ    $(64-const_recentBits), DX
	SHLL    $4, DX
	XORL    8(R8)(DX*1), BX
	CMPQ    AX, $1               // carries for a long word
	ADCQ    $0, BX
	XORQ    (R8)(DX*1), AX
	MOVL    12(R8)(DX*1), DX
	MOVL    DX, (R10)(CX*4)
	ORQ     BX, AX
	NEGQ    AX                   // carries unless it is the word
	ADCQ    DI, DI
	DECQ    CX
	JGE     word

	MOVQ DI, ret+48(FP)
	RET
