//go:build !purego

#include "textflag.h"
#include "broadcast_amd64.h"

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
