#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
                     each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define SEVENTY(each, n) TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) \
                         TEN(each, n##4) TEN(each, n##5) TEN(each, n##6)
#define DECLARE(name) , float name
#define STORE(name) *out++ = name;

__global__ void wide(float *out SEVENTY(DECLARE, a) SEVENTY(DECLARE, b)) {
    SEVENTY(STORE, a) SEVENTY(STORE, b)
}

__global__ void scale(float *y, const float *x, float a, unsigned long n) {
    for (unsigned long i = 0; i < n; i++) y[i] = x ? a * x[i] : a;
}
