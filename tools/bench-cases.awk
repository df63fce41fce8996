# Draws the cases of bench-all, a line each: the algorithm, the precision, the interface and the
# command. Takes the variables seed, cases and gflop.

# Park and Miller's generator, since awk's own differs from one awk to the next.
function uniform() {
    state = state * 48271 % 2147483647
    return state / 2147483647
}

function pick(list,    choices, count) {
    count = split(list, choices)
    return choices[int(uniform() * count) + 1]
}

# From 8 to 10,000, with as many in each octave.
function any_size() {
    return int(8 * exp(uniform() * log(10000 / 8)) + 0.5)
}

# Sets m, n and k, and returns about their flops.
function draw_shape(algorithm,    shape, shorter) {
    m = n = any_size()
    shape = pick("square square oblong vector")
    if (shape != "square" && algorithm ~ /^(lu|lstsq|gemm|gemv.*)$/)
        m = any_size()
    k = 0
    if (algorithm ~ /trsm|gemm|solve|lstsq/)
        k = shape == "oblong" ? any_size() : shape == "square" && algorithm ~ /trsm|gemm/ ? n : 1
    shorter = algorithm ~ /gem|trsm|lu-solve/ ? 0 : m < n ? m : n
    return m * n * (shorter * (algorithm ~ /inverse|lstsq/ ? 2 : 0.7) + 2 * k + 100)
}

function any_form(algorithm) {
    if (algorithm == "trsm")
        return pick("L R") pick("L U") pick("N T C") pick("N U")
    if (algorithm == "gemm")
        return pick("N T C") pick("N T C")
    if (algorithm ~ /cholesky|spd/)
        return pick("L U")
    return algorithm == "lu-solve" ? pick("N T C") : algorithm == "lstsq" ? pick("N N C") : ""
}

# None, an odd one, or a power of two.
function any_ld(    rows, kind, ld) {
    rows = m > n ? m : n
    kind = pick("none none odd power")
    for (ld = 16; ld < rows; ld *= 2)
        continue
    return kind == "none" ? "" : " --ld " (kind == "odd" ? rows + 1 + rows % 2 : ld)
}

function command_for(algorithm, precision, way,    size, form, line) {
    size = m "x" n (k ? "x" k : "")
    if (way == "command")
        return "tools/bench-process tileflow " algorithm " " precision " " size
    form = any_form(algorithm)
    line = "tileflow bench " algorithm " -n " size (form ? " --form " form : "") \
        " --precision " precision (uniform() < 1 / 3 ? " --kernels avx2" : "") " --peers --rounds 3"
    if (way == "lapack" || way == "api")
        return line any_ld() " --workers " pick("1 2 2") (way == "api" ? " --api" : "")
    return "mpirun -np 2 " (way == "tcp" ? "--mca btl tcp,self --mca btl_tcp_if_include lo " : "") \
        line " --grid " pick("1x2 2x1")
}

# Algorithms and precisions take turns, so that each pair gets as many cases.
BEGIN {
    state = seed * 7919 % 2147483646 + 1
    uniform()
    count = split("lu inverse trsm lstsq cholesky gemm solve lu-solve solve-spd", algorithms)
    for (i = 0; i < cases; i++) {
        algorithm = algorithms[i % count + 1]
        precision = substr("dszc", int(i / count) % 4 + 1, 1)
        way = pick("lapack lapack lapack lapack lapack api api scalapack tcp command")
        if (way == "command" && algorithm ~ /^lu/)
            way = "lapack"
        if (algorithm == "gemm" && way ~ /scalapack|tcp/)
            algorithm = pick("gemm gemv gemv-t")
        while (draw_shape(algorithm) * (precision ~ /[cz]/ ? 4 : 1) > gflop * 1e9)
            continue
        print algorithm, precision, way, command_for(algorithm, precision, way)
    }
}
