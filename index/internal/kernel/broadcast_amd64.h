#define BROADCAST(reg, x, y) VMOVD reg, x; VPBROADCASTD x, y
