#include "benchmarks/workload.h"

int main() { return gpucoord::benchmark::run_workloads(); }
