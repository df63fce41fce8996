#include "runtime/base/symbol_binding.h"

#include "runtime/base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static_assert(sizeof(void *) == 8, "relocations are read as Elf64_Rela");

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF stores addresses as integers. */

/* What to change, and in which objects. */
struct request {
    uintptr_t address;
    const char *library_prefix;
    const struct tfl_symbol_binding *bindings;
    tfl_function *exported_function;
};

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, Elf64_Word type,
                                      uintptr_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return nullptr;
}

/* Stores `value` at `address`, which may be on a read-only page. Returns 0 or an errno value. */
static int store_word(const struct dl_phdr_info *object, uintptr_t address, uintptr_t value)
{
    _Atomic uintptr_t *word = (_Atomic uintptr_t *)address;
    const Elf64_Phdr *segment = find_segment(object, PT_LOAD, address);
    if (!segment)
        return EFAULT;
    if (*word == value)
        return 0;
    uintptr_t page_size = (uintptr_t)getpagesize(), page = address & -page_size;
    /* The dynamic linker protects a page only if the RELRO segment reaches its end. */
    bool is_protected =
        !(segment->p_flags & PF_W) || find_segment(object, PT_GNU_RELRO, page + page_size - 1);
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (is_protected && mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
        return errno;
    *word = value;
    return is_protected && mprotect((void *)page, page_size, protection) != 0 ? errno : 0;
}

static const Elf64_Dyn *get_dynamic_section(const struct dl_phdr_info *object)
{
    static const Elf64_Dyn empty = {.d_tag = DT_NULL};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    }
    return &empty;
}

/* 0 if there is no such entry. */
static uintptr_t get_dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = get_dynamic_section(object);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The dynamic linker relocates these entries only where the section is writable. */
static const void *get_dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    uintptr_t address = get_dynamic_value(object, tag);
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

static int rebind_relocations(const struct dl_phdr_info *object, Elf64_Sxword table_tag,
                              Elf64_Sxword size_tag, const struct tfl_symbol_binding *bindings)
{
    const Elf64_Rela *relocations = get_dynamic_table(object, table_tag);
    const Elf64_Sym *symbols = get_dynamic_table(object, DT_SYMTAB);
    const char *names = get_dynamic_table(object, DT_STRTAB);
    size_t count = get_dynamic_value(object, size_tag) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        const struct tfl_symbol_binding *binding = bindings;
        while (binding->name && (*name != *binding->name || strcmp(name, binding->name) != 0))
            binding++;
        int error = binding->name ? store_word(object, object->dlpi_addr + relocations[i].r_offset,
                                               (uintptr_t)binding->function)
                                  : 0;
        if (error)
            return error;
    }
    return 0;
}

static bool depends_on(const struct dl_phdr_info *object, const char *library_prefix)
{
    const char *names = get_dynamic_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = get_dynamic_section(object); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strncmp(names + entry->d_un.d_val, library_prefix, strlen(library_prefix)) == 0)
            return true;
    }
    return false;
}

/* A nonzero result is an errno value, and ends the iteration. */
static int apply_request(struct dl_phdr_info *object, size_t, void *argument)
{
    const struct request *request = argument;
    if (request->library_prefix ? !depends_on(object, request->library_prefix)
                                : !find_segment(object, PT_LOAD, request->address))
        return 0;
    /* A hook calls the original through this object's own import. */
    if (!request->library_prefix && find_segment(object, PT_LOAD, (uintptr_t)apply_request))
        return ENOTSUP;
    if (request->exported_function)
        return store_word(object, request->address,
                          (uintptr_t)request->exported_function - object->dlpi_addr);
    int error = rebind_relocations(object, DT_JMPREL, DT_PLTRELSZ, request->bindings);
    /* Code that was compiled with -fno-plt calls through these. */
    return error ? error : rebind_relocations(object, DT_RELA, DT_RELASZ, request->bindings);
}

/* NOLINTEND(performance-no-int-to-ptr) */

static tfl_status apply_to_loaded_objects(struct request request)
{
    int error = dl_iterate_phdr(apply_request, &request);
    return error ? TFL_FAIL(TFL_RUNTIME_ERROR, "cannot rebind a symbol: %s", strerror(error))
                 : TFL_OK;
}

tfl_status tfl_rebind_imports(const void *address, const struct tfl_symbol_binding *bindings)
{
    return apply_to_loaded_objects(
        (struct request){.address = (uintptr_t)address, .bindings = bindings});
}

tfl_status tfl_rebind_imports_of_dependents(const char *library_prefix,
                                            const struct tfl_symbol_binding *bindings)
{
    return apply_to_loaded_objects(
        (struct request){.library_prefix = library_prefix, .bindings = bindings});
}

bool tfl_rebind_export(const void *address, tfl_function *function)
{
    Elf64_Sym *symbol = nullptr;
    return dladdr1(address, &(Dl_info){}, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           apply_to_loaded_objects((struct request){.address = (uintptr_t)&symbol->st_value,
                                                    .exported_function = function}) == TFL_OK;
}
