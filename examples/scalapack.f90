! A plain ScaLAPACK program. Naming tileflow's library first is all that puts pdgesv on tileflow.
!
!     mpifort scalapack.f90 $(pkg-config --libs tileflow_scalapack) -lscalapack-openmpi -o scalapack
!     TILEFLOW_OPTIONS=--stats mpirun -np 2 ./scalapack
program solve
    implicit none
    integer, parameter :: n = 400, nb = 32
    integer, external :: numroc
    integer :: rank, ranks, grid, grid_rows, grid_cols, my_row, my_col, rows, cols, i, j, info
    integer :: desc_a(9), desc_b(9)
    integer, allocatable :: pivots(:)
    double precision, allocatable :: a(:, :), b(:)
    double precision :: error

    call blacs_pinfo(rank, ranks)
    call blacs_get(-1, 0, grid)
    call blacs_gridinit(grid, 'R', 1, ranks)
    call blacs_gridinfo(grid, grid_rows, grid_cols, my_row, my_col)
    rows = numroc(n, nb, my_row, 0, grid_rows)
    cols = numroc(n, nb, my_col, 0, grid_cols)
    allocate (a(rows, cols), b(rows), pivots(rows + nb))
    call descinit(desc_a, n, n, nb, nb, 0, 0, grid, rows, info)
    call descinit(desc_b, n, 1, nb, nb, 0, 0, grid, rows, info)

    ! b holds the row sums of A, so the solution is all ones. On this grid rank 0 owns all of it.
    b = 0
    do j = 1, n
        do i = 1, n
            call pdelset(a, i, j, desc_a, 1 / (i - j + 0.5d0))
            b(i) = b(i) + 1 / (i - j + 0.5d0)
        end do
    end do

    call pdgesv(n, 1, a, 1, 1, desc_a, pivots, b, 1, 1, desc_b, info)

    error = 0
    if (rank == 0) then
        error = norm2(b - 1)
        print '(a, i0, a, es8.1)', 'solved ', n, ' equations with an error of', error
    end if
    call blacs_gridexit(grid)
    call blacs_exit(0)
    if (info /= 0 .or. .not. error < 1d-10) error stop 'the answer is wrong'
end program
