// Only newer compilers record parameters' names, so these have the ones that the others give them.
#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
                     each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define ALL(each) TEN(each, arg) TEN(each, arg1) TEN(each, arg2) TEN(each, arg3) TEN(each, arg4) \
                  TEN(each, arg5) TEN(each, arg6) TEN(each, arg7) TEN(each, arg8) TEN(each, arg9) \
                  TEN(each, arg10) TEN(each, arg11) TEN(each, arg12) TEN(each, arg13)
#define DECLARE(name) float name,
#define STORE(name) *arg140++ = name;

__global__ void wide(ALL(DECLARE) float *arg140) { ALL(STORE) }

__global__ void scale(float *arg0, const float *arg1, float arg2, unsigned long arg3) {
    for (unsigned long i = 0; i < arg3; i++) arg0[i] = arg1 ? arg2 * arg1[i] : arg2;
}
