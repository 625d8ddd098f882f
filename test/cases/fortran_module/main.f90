! fibonacci(10) makes 177 calls.
module numbers
contains
    recursive function fibonacci(n) result(value)
        integer, intent(in) :: n
        integer :: value
        if (n < 2) then
            value = n
        else
            value = fibonacci(n - 1) + fibonacci(n - 2)
        end if
    end function
end module

subroutine show(value)
    integer, intent(in) :: value
    print '(I0)', value
end subroutine

program demo
    use numbers
    call show(fibonacci(10))
end program
