//go:build !purego

#include "textflag.h"
#include "broadcast_amd64.h"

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
