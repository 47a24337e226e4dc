typedef struct {
    float low, high;
} Range;
