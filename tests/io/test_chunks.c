/* Parsing in chunks gives the sequential parser's matrix, metadata and message, for any chunk size
 * and worker count. The files are generated from seeds, and about half of them have a defect.
 * An argument replaces the number of seeds. */
#include "dist/io/file.h"
#include "dist/matrix.h"
#include "runtime/base/cleanup.h"
#include "runtime/graph/queue.h"
#include "support/random.h"
#include "support/unit.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static int64_t seed_count = 700;

#define CHOOSE(random, ...)                                                                        \
    ((const char *[]){__VA_ARGS__})[random_index(random, COUNT_OF(((const char *[]){__VA_ARGS__})))]

struct generator {
    struct random random;
    FILE *text;
    const char *newline; /* nullptr for a random one on each line */
    int64_t defect_period;
};

static bool has_chance(struct generator *generator, int64_t period)
{
    return period > 0 && random_index(&generator->random, period) == 0;
}

static void end_line(struct generator *generator)
{
    (void)fputs(generator->newline ? generator->newline
                                   : CHOOSE(&generator->random, "\n", "\r\n", "\r"),
                generator->text);
}

static void print_number(struct generator *generator, int style)
{
    struct random *random = &generator->random;
    int integer = (int)random_index(random, 300);
    if (has_chance(generator, generator->defect_period))
        (void)fputs(CHOOSE(random, "", "NA", "1e999", "1e39", "1e-42", "1e-330", "1+2i", "(1,5)",
                           "1,5", "1.234", "2*3", "\"7\"", "\"8", "4 5", "nan", "%", "05"),
                    generator->text);
    else if (style == 0)
        (void)fprintf(generator->text, "%d", integer);
    else if (style == 1)
        (void)fprintf(generator->text, "%d.%03d", integer, (int)random_index(random, 1000));
    else
        (void)fprintf(generator->text, "%.17g", random_real(random) * (style == 2 ? 1 : 3e38));
}

static void print_filler(struct generator *generator, bool is_table)
{
    while (has_chance(generator, 12)) {
        struct random *random = &generator->random;
        bool is_defect = is_table && has_chance(generator, generator->defect_period / 10);
        (void)fputs(is_defect ? CHOOSE(random, ",,", "\"\"", "# rows: 4", "#N/A,1", "# a,1")
                              : CHOOSE(random, "", "  ", "% a comment", " % 1 2 x"),
                    generator->text);
        end_line(generator);
    }
}

static void print_market_file(struct generator *generator, int64_t scale)
{
    struct random *random = &generator->random;
    bool is_array = has_chance(generator, 2);
    int64_t symmetry = random_index(random, 3), part_count = random_between(random, is_array, 2);
    int64_t rows = random_between(random, 1, 9) * scale;
    int64_t cols = symmetry ? rows : random_between(random, 1, 9) * scale;
    int64_t count = is_array && symmetry ? rows * (rows + 3 - 2 * symmetry) / 2 : rows * cols;
    (void)fprintf(generator->text, "%%%%MatrixMarket matrix %s %s %s\n%ld %ld",
                  is_array ? "array" : "coordinate",
                  (const char *[]){"pattern", "real", "complex"}[part_count],
                  (const char *[]){"general", "symmetric", "skew-symmetric"}[symmetry], rows, cols);
    if (!is_array)
        (void)fprintf(generator->text, " %ld", count);
    int style = (int)random_index(random, 4);
    count += has_chance(generator, 8) ? random_between(random, -2, 2) : 0;
    for (int64_t i = 0; i < count; i++) {
        end_line(generator);
        print_filler(generator, false);
        int64_t col = random_between(random, 1, cols - (symmetry == 2));
        int64_t first_row = symmetry && !has_chance(generator, generator->defect_period)
                                ? col + (symmetry == 2)
                                : 1;
        if (!is_array)
            (void)fprintf(generator->text, "%ld %ld", random_between(random, first_row, rows), col);
        for (int64_t part = 0; part < part_count; part++) {
            (void)fputs(part == 0 && is_array ? CHOOSE(random, "", "\t") : " ", generator->text);
            print_number(generator, style);
        }
    }
}

enum label_style : uint8_t { NO_LABELS, INDEX_LABELS, WORD_LABELS, MULTILINE_LABELS };

static void print_label(struct generator *generator, enum label_style style, int64_t row)
{
    if (has_chance(generator, generator->defect_period)) {
        (void)fputs(CHOOSE(&generator->random, "r1", "Total", "3", ""), generator->text);
    } else if (style == MULTILINE_LABELS && has_chance(generator, 8)) {
        (void)fputs("\"two", generator->text);
        end_line(generator);
        (void)fprintf(generator->text, "1,2 lines %ld\"", row);
    } else {
        (void)fprintf(generator->text, "%s%ld",
                      style == INDEX_LABELS ? "" : CHOOSE(&generator->random, "r", "r", "x"), row);
    }
}

static void print_table(struct generator *generator, int64_t scale)
{
    struct random *random = &generator->random;
    const char *delimiter = CHOOSE(random, ",", ",", ";", "\t", " ");
    enum label_style labels = (enum label_style)random_index(random, 4);
    int64_t rows = random_between(random, 1, 40) * scale * scale;
    int64_t cols = random_between(random, 1, 4);
    int style = (int)random_index(random, 4);
    (void)fputs(CHOOSE(random, "", "\xEF\xBB\xBF"), generator->text);
    if (has_chance(generator, 2)) {
        (void)fputs(labels ? CHOOSE(random, "\"\"", "index") : "a", generator->text);
        for (int64_t col = !labels; col < cols; col++)
            (void)fprintf(generator->text, "%sv%ld", delimiter, col);
        end_line(generator);
    }
    for (int64_t row = 0; row < rows; row++) {
        if (labels)
            print_label(generator, labels, row);
        for (int64_t col = 0; col < cols; col++) {
            (void)fputs(labels || col ? delimiter : "", generator->text);
            print_number(generator, style);
        }
        end_line(generator);
        print_filler(generator, true);
    }
}

struct file {
    char *bytes;
    size_t size;
    bool is_pipe;
    int pipe_descriptor;
};

static void encode_utf16(struct file *file)
{
    TFL_AUTO_FREE char *text = file->bytes;
    file->bytes = calloc(file->size + 1, 2);
    file->bytes[0] = '\xFF';
    file->bytes[1] = '\xFE';
    for (size_t i = 0; i < file->size; i++)
        file->bytes[2 * i + 2] = (char)(text[i] < 0 ? ' ' : text[i]);
    file->size = 2 * file->size + 2;
}

static void compress_file(struct file *file)
{
    TFL_AUTO_FREE char *text = file->bytes;
    file->bytes = malloc(2 * file->size + 100);
    z_stream stream = {.next_in = (Bytef *)text,
                       .avail_in = (uInt)file->size,
                       .next_out = (Bytef *)file->bytes,
                       .avail_out = (uInt)(2 * file->size + 100)};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    file->size = stream.total_out;
    deflateEnd(&stream);
}

/* `scale` 1 gives up to a few kilobytes. */
static struct file generate_file(uint64_t seed, int64_t scale)
{
    struct file file = {};
    struct generator generator = {{seed}, open_memstream(&file.bytes, &file.size), nullptr, 0};
    struct random *random = &generator.random;
    generator.newline = CHOOSE(random, "\n", "\r\n", "\r", nullptr);
    generator.defect_period = has_chance(&generator, 2) ? 60 * scale * scale : 0;
    bool is_table = has_chance(&generator, 2);
    (is_table ? print_table : print_market_file)(&generator, scale);
    if (has_chance(&generator, 2))
        end_line(&generator);
    assert_int_equal(fclose(generator.text), 0);
    if (is_table && has_chance(&generator, 6))
        encode_utf16(&file);
    if (has_chance(&generator, scale > 1 ? 2 : 4))
        compress_file(&file);
    if (has_chance(&generator, scale > 1 ? 4 : 20))
        file.bytes[random_index(random, (int64_t)file.size)] = '\0';
    else if (has_chance(&generator, scale > 1 ? 4 : 20))
        file.size -= (size_t)random_index(random, (int64_t)file.size / 2 + 1);
    file.is_pipe = has_chance(&generator, 4);
    return file;
}

/* The write ends early if the reader refuses the file. */
static void *write_pipe(void *argument)
{
    const struct file *file = argument;
    [[maybe_unused]] ssize_t count = write(file->pipe_descriptor, file->bytes, file->size);
    close(file->pipe_descriptor);
    return nullptr;
}

static void print_result(FILE *result, tfl_matrix *matrix, const struct tfl_file_metadata *metadata)
{
    const struct tfl_view *view = tfl_get_local_view(matrix);
    uLong checksum = 0;
    for (int64_t col = 0; col < view->cols; col++)
        checksum = crc32_z(checksum, (const Bytef *)tfl_view_at(view, 0, col),
                           (size_t)(view->rows * tfl_type_size(view->type)));
    const struct tfl_label_set *labels = &metadata->labels[TFL_DIMENSION_ROWS];
    const struct tfl_aggregate_row *aggregate = &metadata->aggregate_row;
    (void)fprintf(result, "%ld x %ld of type %d, checksum %lx, labels %lx, skipped %s, ",
                  view->rows, view->cols, view->type, checksum,
                  crc32_z(0, (const Bytef *)labels->text.items, (size_t)labels->text.count),
                  metadata->skipped);
    (void)fprintf(result, "aggregate at line %ld with odds %a, marks %d %d at lines %ld %ld",
                  aggregate->label.line, aggregate->odds, metadata->decimal_mark,
                  metadata->allows_decimal_comma, metadata->split_number.line,
                  metadata->grouped_number.line);
}

/* Returns a description of the result, to be freed. */
static char *read_file(tfl_queue *queue, struct file *file, const tfl_type *type)
{
    TFL_AUTO_FCLOSE FILE *regular = tmpfile();
    int descriptors[2];
    assert_int_equal(pipe(descriptors), 0);
    assert_int_equal(fwrite(file->bytes, 1, file->size, regular), file->size);
    assert_int_equal(fflush(regular), 0);
    file->pipe_descriptor = descriptors[1];
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, nullptr, write_pipe, file), 0);
    char path[32], *description = nullptr;
    (void)snprintf(path, sizeof path, "/dev/fd/%d",
                   file->is_pipe ? descriptors[0] : fileno(regular));

    TFL_AUTO_MATRIX tfl_matrix *matrix = nullptr;
    struct tfl_file_metadata metadata;
    tfl_status status = tfl_file_read_operand(queue, path, type, &matrix, &metadata);
    size_t size;
    FILE *result = open_memstream(&description, &size);
    if (status == TFL_OK)
        print_result(result, matrix, &metadata);
    else
        (void)fprintf(result, "status %d%s", status, tfl_last_error() + strlen(path));
    assert_int_equal(fclose(result), 0);
    tfl_metadata_free(&metadata);
    close(descriptors[0]);
    pthread_join(writer, nullptr);
    return description;
}

static void compare_files(int64_t count, int64_t scale, const char *worker_count)
{
    tfl_queue *sequential, *chunked;
    assert_int_equal(tfl_queue_create(&sequential), TFL_OK);
    assert_int_equal(tfl_queue_create(&chunked), TFL_OK);
    assert_int_equal(tfl_queue_set(sequential, "workers", "1"), TFL_OK);
    assert_int_equal(tfl_queue_set(chunked, "workers", worker_count), TFL_OK);
    int64_t refusal_count = 0;
    for (int64_t index = 0; index < count; index++) {
        uint64_t seed = (uint64_t)(index * 10 + *worker_count - '0');
        struct file file = generate_file(seed, scale);
        struct random random = {~seed};
        const tfl_type *type = random_index(&random, 3) ? nullptr : &(tfl_type){TFL_C};
        chunked->read_chunk_bytes =
            random_between(&random, 1, 4 << random_index(&random, 8)) * scale * scale;
        TFL_AUTO_FREE char *expected = read_file(sequential, &file, type);
        TFL_AUTO_FREE char *actual = read_file(chunked, &file, type);
        free(file.bytes);
        if (strcmp(expected, actual) != 0)
            fail_msg("seed %lu, chunks of %ld bytes:\n%s\nexpected\n%s", seed,
                     chunked->read_chunk_bytes, actual, expected);
        refusal_count += strncmp(expected, "status", strlen("status")) == 0;
    }
    assert_in_range(refusal_count, count / 10, count - count / 10);
    assert_int_equal(sequential->stream.last_task, 0);
    assert_true(chunked->stream.last_task > count);
    tfl_queue_free(chunked);
    tfl_queue_free(sequential);
}

static void test_small_files(void **)
{
    compare_files(seed_count, 1, "1");
    compare_files(seed_count, 1, "2");
}

/* These span several buckets, and several refills of the input's buffer. */
static void test_large_files(void **)
{
    compare_files(seed_count / 10, 20, "3");
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (argc > 1)
        seed_count = strtol(argv[1], nullptr, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_small_files),
                                       cmocka_unit_test(test_large_files)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
