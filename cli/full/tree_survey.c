/* Telling whether a folder has changed, without reading its files. */
#include "cli/full/parts.h"

#include <openssl/evp.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/full/tree_walk.h"
#include "runtime/base/text.h"

struct surveying {
	struct tree_survey *survey;
	EVP_MD_CTX *hash;
	dev_t device;
};

static int hash_failed(struct error *err)
{
	return error_set(err, ERROR_INTERNAL, "cannot compute a digest");
}

/* A change of owner, mode or links moves the ctime. A mount point counts by its name alone. */
static int note_entry(void *context, const FTSENT *found, const char *name, struct error *err)
{
	struct surveying *self = context;
	const struct stat *status = found->fts_statp;
	struct timespec *last = &self->survey->last_change;
	const uint64_t facts[] = {
		status->st_dev,          status->st_ino,          status->st_size,
		status->st_mtim.tv_sec,  status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
		status->st_ctim.tv_nsec,
	};

	if (found->fts_level == FTS_ROOTLEVEL)
		self->device = status->st_dev;
	if (!EVP_DigestUpdate(self->hash, name, strlen(name) + 1))
		return hash_failed(err);
	if (S_ISDIR(status->st_mode) && status->st_dev != self->device)
		return 0;
	if (status->st_ctim.tv_sec > last->tv_sec ||
	    (status->st_ctim.tv_sec == last->tv_sec && status->st_ctim.tv_nsec > last->tv_nsec))
		*last = status->st_ctim;
	return EVP_DigestUpdate(self->hash, facts, sizeof(facts)) ? 0 : hash_failed(err);
}

static int survey_with(struct surveying *self, const char *folder, struct error *err)
{
	unsigned char sum[32];

	if (!self->hash || !EVP_DigestInit_ex(self->hash, EVP_sha256(), NULL))
		return hash_failed(err);
	if (tree_walk(folder, true, note_entry, self, err) < 0)
		return -1;
	if (!EVP_DigestFinal_ex(self->hash, sum, NULL))
		return hash_failed(err);
	text_hex(self->survey->key, sum, sizeof(sum));
	return 0;
}

int tree_survey(const char *folder, struct tree_survey *survey, struct error *err)
{
	struct surveying self = { .survey = survey, .hash = EVP_MD_CTX_new() };

	*survey = (struct tree_survey){ 0 };

	int outcome = survey_with(&self, folder, err);
	EVP_MD_CTX_free(self.hash);
	return outcome;
}
