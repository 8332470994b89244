/* Cuts a CPU's lines where their indexes change course: at a pad's edge, a join, a roll's seam.
 *
 * Within a section the place has a narrower range, and the index arithmetic then removes the wraps
 * and settles the guards. So each section gets straight code of its own, which tests nothing, and
 * computes only its own piece of a join.
 */
#include "jit/lower.h"

#include "support/integers.h"

enum {
    ALONG = 1 << MAP_PLACES,
    MOST_CUTS = 32,
    REPEATED_COST = 2000,
};

void enter_section(struct job *job, struct section section)
{
    struct lowering *lowering = (struct lowering *)job;
    lowering->section = section;
    forget_resolved(lowering);
    survey_of(lowering, JOB_EVERYTHING);
}

const struct index *atom_in_section(struct lowering *lowering, struct atom atom)
{
    struct index_pool *pool = &lowering->indexes;
    const bool is_narrowed = lowering->section.end > 0 && !(atom.argument->variables & ~ALONG);
    const bool is_split = lowering->split_variable && atom.argument->variables >> JOB_FIELDS & 1;
    if (!(is_narrowed || is_split) || atom.has_data)
        return index_of_atom(pool, atom);
    return index_derive(pool, atom.kind, atom.argument, atom.bound);
}

const struct index *resolve_test(struct lowering *lowering, const struct guard *guard)
{
    const struct index *test = resolve(lowering, test_of_elements(lowering, guard->test));
    if (lowering->section.end == 0 || (test->low < 0 && test->high >= 0))
        return test;
    return index_constant(&lowering->indexes, test->low >= 0 ? 0 : -1);
}

/* ---- Finding the cuts ---- */

/* The first place at which an index has crossed from below a threshold, or to below it. If that is
 * unknown or outside the section, gives the section's end. */
static int64_t crossing(struct section section, const struct index *index, int64_t threshold)
{
    if (index->variables != ALONG || index->depth > 0 || index->low >= threshold ||
        index->high < threshold)
        return section.end;
    const int64_t step = index->parts[0].factor;
    return section.start + (step > 0 ? divide_up(threshold - index->low, step)
                                     : (index->high - threshold) / -step + 1);
}

static int64_t turning_place(struct section section, const struct atom *atom)
{
    const struct index *argument = atom->argument;
    if (atom->kind == ATOM_CLAMP)
        return smaller(crossing(section, argument, 0),
                       crossing(section, argument, atom->bound + 1));
    if (atom->kind == ATOM_MIRROR)
        return crossing(section, argument, atom->bound / 2 + 1);
    const int64_t highest_multiple = argument->high / atom->bound * atom->bound;
    return smaller(crossing(section, argument, atom->bound),
                   crossing(section, argument, highest_multiple));
}

static int64_t first_turn(struct section section, const struct index *index, bool *seen)
{
    int64_t first = section.end;
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (seen[atom->number] || !atom->argument || atom->kind == ATOM_DATA)
            continue;
        seen[atom->number] = true;
        first = smaller(first, turning_place(section, atom));
        first = smaller(first, first_turn(section, atom->argument, seen));
    }
    return first;
}

static int64_t first_turn_of_any(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    bool *seen = ARENA_NEW(lowering->job.arena, bool, (size_t)lowering->indexes.atom_count);
    int64_t first = lowering->section.end;
    for (size_t i = 0; i < survey->accesses.count; i++)
        first =
            smaller(first, first_turn(lowering->section, survey->accesses.items[i].index, seen));
    return first;
}

static int64_t first_edge(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    int64_t first = lowering->section.end;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->is_test)
            first = smaller(first, crossing(lowering->section, access->index, 0));
    }
    return first;
}

/* An index of an index shows its own cuts only once the inner one goes straight. */
static struct section straight_section(struct lowering *lowering, int64_t start)
{
    struct section section = {.start = start};
    for (int64_t cut = lowering->job.extent[MAP_PLACES]; cut != section.end;) {
        section.end = cut;
        enter_section(&lowering->job, section);
        cut = smaller(first_turn_of_any(lowering), first_edge(lowering));
    }
    return section;
}

/* A section takes vectors or single places, and nothing between, so that other offsets need few
 * other kernels. Neighbours of the second kind share a loop. False if there are too many. */
static bool cut_line(struct lowering *lowering, struct line_walk *walk)
{
    const int64_t length = lowering->job.extent[MAP_PLACES];
    walk->block = walk->lanes = (int)smaller(walk->lanes, power_of_two_at_most(length / 2));
    struct section *last = NULL;
    for (int cuts = 0; !last || last->end < length; cuts++) {
        struct section next = straight_section(lowering, last ? last->end : 0);
        next.lanes = next.end - next.start >= walk->lanes ? walk->lanes : 1;
        const bool joins = last && last->lanes == 1 && next.lanes == 1;
        if (cuts > MOST_CUTS || (!joins && walk->section_count == MAP_MAX_SECTIONS))
            return false;
        if (joins) {
            last->end = next.end;
        } else {
            last = &walk->sections[walk->section_count++];
            *last = next;
        }
    }
    return true;
}

/* ---- Choosing ---- */

/* Each section may need its two ends, and other offsets than the rest. */
static bool sections_fit(struct lowering *lowering, int count)
{
    const struct planner *planner = lowering->planner;
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    int64_t arguments = 2;
    for (size_t i = 0; i < survey->accesses.count; i++)
        arguments += !survey->accesses.items[i].is_test;
    const int64_t fields = lowering->job.extent[JOB_FIELDS];
    const int64_t bytes = count * fields * arguments * planner->index_bytes;
    return count * fields * survey->cost <= REPEATED_COST &&
           lowering->stage->argument_bytes + bytes <= planner->argument_budget;
}

static bool is_mostly_vectors(const struct line_walk *walk, int64_t length)
{
    int64_t singles = 0;
    for (int i = 0; i < walk->section_count; i++) {
        const struct section section = walk->sections[i];
        singles += section.lanes == 1 ? section.end - section.start : 0;
    }
    return 2 * singles <= length;
}

static bool are_whole_vectors(const struct line_walk *walk)
{
    bool are_whole = true;
    for (int i = 0; i < walk->section_count; i++)
        are_whole &= walk->sections[i].end % walk->lanes == 0;
    return are_whole;
}

/* Streaming saves more than masks cost, or the few broken vectors of a long line. */
static bool streaming_pays_more(struct lowering *lowering)
{
    const int64_t length = lowering->job.extent[MAP_PLACES];
    enter_section(&lowering->job, (struct section){.end = length});
    return length >= MAP_STREAMED_LINE ||
           (lowering->masking != MASKING_NONE && first_turn_of_any(lowering) == length);
}

void cut_into_sections(const struct lowering *original, struct line_walk *walk)
{
    const int64_t length = original->job.extent[MAP_PLACES];
    /* Sections are tried on a copy, with a pool of indexes of its own. */
    struct lowering lowering = *original;
    prepare_job(&lowering, original->dimensions);

    struct line_walk cut = *walk;
    if (!cut_line(&lowering, &cut) || cut.section_count < 2 || !is_mostly_vectors(&cut, length) ||
        !sections_fit(&lowering, cut.section_count))
        return;
    cut.is_aligned &= are_whole_vectors(&cut);
    if (cut.is_aligned == walk->is_aligned || !streaming_pays_more(&lowering))
        *walk = cut;
}
