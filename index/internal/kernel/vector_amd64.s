//go:build !purego

#include "textflag.h"

// func prefetch(at unsafe.Pointer, lines int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ at+0(FP), AX
	MOVQ lines+8(FP), CX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	DECQ       CX
	JG         line
	RET

DATA lanes<>+0(SB)/8, $0x0706050403020100
GLOBL lanes<>(SB), RODATA|NOPTR, $8

#define BROADCAST(reg, x, y) VMOVD reg, x; VPBROADCASTD x, y

// Eight values fill exactly width bytes, so every step shuffles and shifts alike.
//
// func unpackVector(out *uint32, count int, data *byte, width int, base uint32)
TEXT ·unpackVector(SB), NOSPLIT, $0-36
	MOVQ out+0(FP), DI
	MOVQ count+8(FP), DX
	MOVQ data+16(FP), SI
	MOVQ width+24(FP), CX
	MOVL base+32(FP), AX
	BROADCAST(AX, X15, Y15)          // the running sum
	MOVL $1, AX
	SHLL CX, AX
	DECL AX
	BROADCAST(AX, X14, Y14)          // the mask of one value
	MOVQ CX, R8
	SHRQ $1, R8                      // the byte from which the upper half is loaded

	VPMOVZXBD lanes<>(SB), Y0
	BROADCAST(CX, X1, Y1)
	VPMULLD    Y1, Y0, Y0            // each value's first bit
	VPSLLD     $29, Y0, Y13
	VPSRLD     $29, Y13, Y13         // its place in its first byte
	VPSRLD     $3, Y0, Y0
	BROADCAST(R8, X1, Y1)
	VPERM2I128 $0x08, Y1, Y1, Y1
	VPSUBD     Y1, Y0, Y0            // its first byte within its half
	MOVL       $0x01010101, AX
	BROADCAST(AX, X1, Y1)
	VPMULLD    Y1, Y0, Y0
	MOVL       $0x03020100, AX
	BROADCAST(AX, X1, Y1)
	VPADDD     Y1, Y0, Y12           // the shuffle
	MOVL       $7, AX
	BROADCAST(AX, X11, Y11)

eight:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0
	VPSHUFB     Y12, Y0, Y0
	VPSRLVD     Y13, Y0, Y0
	VPAND       Y14, Y0, Y0
	VPSLLDQ     $4, Y0, Y1
	VPADDD      Y1, Y0, Y0
	VPSLLDQ     $8, Y0, Y1
	VPADDD      Y1, Y0, Y0
	VPSHUFD     $0xff, Y0, Y1
	VPERM2I128  $0x08, Y1, Y1, Y1
	VPADDD      Y1, Y0, Y0
	VPERMD      Y0, Y11, Y2
	VPADDD      Y15, Y0, Y0
	VPADDD      Y2, Y15, Y15
	VMOVDQU     Y0, (DI)
	ADDQ        CX, SI
	ADDQ        $32, DI
	SUBQ        $8, DX
	JG          eight
	VZEROUPPER
	RET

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

// func tallyVector(docs []uint32, ends *uint32, positions []uint32, docAt *DocStarts, seen uint32) int
TEXT ·tallyVector(SB), NOSPLIT, $0-80
	MOVQ docs_base+0(FP), DI
	MOVQ ends+24(FP), R8
	MOVQ positions_base+32(FP), SI
	MOVQ positions_len+40(FP), CX
	MOVQ docAt+56(FP), BX
	MOVL seen+64(FP), R9
	LEAQ (SI)(CX*4), CX
	MOVL (DI), R10                   // the last document
	XORQ DX, DX

position:
	MOVL    (SI), AX
	SHRL    $4, AX
	MOVL    AX, R11
	SHRL    $5, R11
	NOTL    AX
	SHLXL   AX, 4(BX)(R11*8), AX
	POPCNTL AX, AX
	ADDL    (BX)(R11*8), AX
	SUBL    AX, R10
	NEGL    R10                      // carries unless it is the same
	ADCQ    $0, DX
	MOVL    AX, R10
	INCL    R9
	MOVL    AX, (DI)(DX*4)
	MOVL    R9, (R8)(DX*4)
	ADDQ    $4, SI
	CMPQ    SI, CX
	JNE     position
	MOVQ    DX, ret+72(FP)
	RET

#define MATCH32(offset, result) \
	VPAND     offset(SI), Y1, Y0; \
	VPCMPEQB  Y2, Y0, Y0;         \
	VPMOVMSKB Y0, result

// func matchingVector(values *uint8, mask, want uint8) (low, high uint64)
TEXT ·matchingVector(SB), NOSPLIT, $0-32
	MOVQ    values+0(FP), SI
	MOVBLZX mask+8(FP), AX
	MOVBLZX want+9(FP), BX
	VMOVD   AX, X1
	VMOVD   BX, X2
	VPBROADCASTB X1, Y1
	VPBROADCASTB X2, Y2
	MATCH32(0, AX)
	MATCH32(32, BX)
	MATCH32(64, CX)
	MATCH32(96, DX)
	SHLQ    $32, BX
	SHLQ    $32, DX
	ORQ     BX, AX
	ORQ     DX, CX
	MOVQ    AX, low+16(FP)
	MOVQ    CX, high+24(FP)
	VZEROUPPER
	RET

#define GATHER(set, offset, more, done) \
	TESTQ      set, set;             \
	JZ         done;                 \
more:                                \
	TZCNTQ     set, AX;              \
	MOVL       offset(SI)(AX*4), AX; \
	PREFETCHT0 (BX)(AX*2);           \
	MOVL       AX, (DI)(CX*4);       \
	INCQ       CX;                   \
	BLSRQ      set, set;             \
	JNZ        more;                 \
done:

// func gatherVector(out, positions *uint32, low, high uint64, codes *uint16) int
TEXT ·gatherVector(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ positions+8(FP), SI
	MOVQ low+16(FP), R8
	MOVQ high+24(FP), R9
	MOVQ codes+32(FP), BX
	XORQ CX, CX
	GATHER(R8, 0, moreLow, doneLow)
	GATHER(R9, 256, moreHigh, doneHigh)
	MOVQ CX, ret+40(FP)
	RET

// func keepNearVector(positions []uint32, codes *uint16, offset, windowMask uint32, code uint16) int
TEXT ·keepNearVector(SB), NOSPLIT, $0-56
	MOVQ    positions_base+0(FP), SI
	MOVQ    positions_len+8(FP), CX
	MOVQ    codes+24(FP), BX
	MOVL    offset+32(FP), R8
	MOVL    windowMask+36(FP), R9
	MOVWLZX code+40(FP), AX
	VMOVD   AX, X1
	VPBROADCASTW X1, Y1
	MOVQ    SI, DI
	XORQ    DX, DX                   // how many are kept

position:
	MOVL      (SI), AX
	MOVL      AX, (DI)(DX*4)
	ADDL      R8, AX
	VPCMPEQW  (BX)(AX*2), Y1, Y0
	VPMOVMSKB Y0, AX
	ANDL      R9, AX
	NEGL      AX                     // carries unless zero
	ADCQ      $0, DX
	ADDQ      $4, SI
	DECQ      CX
	JNZ       position
	MOVQ      DX, ret+48(FP)
	VZEROUPPER
	RET

// func addScoresVector(sums []float32, frequencies *uint32, norms *float32, weight float32)
TEXT ·addScoresVector(SB), NOSPLIT, $0-44
	MOVQ         sums_base+0(FP), DI
	MOVQ         sums_len+8(FP), CX
	MOVQ         frequencies+24(FP), SI
	MOVQ         norms+32(FP), BX
	VBROADCASTSS weight+40(FP), Y15
	XORQ         AX, AX

eight:
	VCVTDQ2PS (SI)(AX*4), Y0
	VADDPS    (BX)(AX*4), Y0, Y1
	VMULPS    Y15, Y0, Y0
	VDIVPS    Y1, Y0, Y0
	VADDPS    (DI)(AX*4), Y0, Y0
	VMOVUPS   Y0, (DI)(AX*4)
	ADDQ      $8, AX
	CMPQ      AX, CX
	JLT       eight
	VZEROUPPER
	RET

#define WITHIN8(offset) \
	VPMOVZXBD offset(BX), Y0; \
	VPMOVZXBD offset(SI), Y1; \
	VPADDD    Y12, Y0, Y0;    \
	VPSLLD    $19, Y0, Y0;    \
	VCVTDQ2PS Y1, Y1;         \
	VMULPS    Y14, Y0, Y0;    \
	VSUBPS    Y0, Y15, Y0;    \
	VMULPS    Y1, Y0, Y0;     \
	VCMPPS    $13, Y13, Y0, Y0; \
	VMOVMSKPS Y0, AX;         \
	SHLQ      $offset, AX;    \
	ORQ       AX, DX

// func withinVector(frequencies, ratios *uint8, count int, base, scale, limit float32) uint64
TEXT ·withinVector(SB), NOSPLIT, $0-48
	MOVQ         frequencies+0(FP), SI
	MOVQ         ratios+8(FP), BX
	VBROADCASTSS base+24(FP), Y13
	VBROADCASTSS scale+28(FP), Y14
	VBROADCASTSS limit+32(FP), Y15
	MOVL         $(127<<4), AX
	BROADCAST(AX, X12, Y12)
	XORQ         DX, DX
	WITHIN8(0)
	WITHIN8(8)
	WITHIN8(16)
	WITHIN8(24)
	CMPQ         count+16(FP), $32
	JLE          done
	WITHIN8(32)
	WITHIN8(40)
	WITHIN8(48)
	WITHIN8(56)

done:
	MOVQ DX, ret+40(FP)
	VZEROUPPER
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
